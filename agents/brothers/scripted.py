"""The scripted styles of Twelve Brothers. Passing rates 0."""

from enum import IntEnum

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers import schemer
from twelve.agents.brothers.reading import (
    has_active_stranger,
    has_dead_favorite,
    living_counts,
    others_saves,
)
from twelve.envs.brothers.cards import BROTHER_COUNT, FIRST_EVENT, Card
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.sight import SIGHT, BrothersSight
from twelve.envs.brothers.state import Action
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled, implements


class Style(IntEnum):
    RANDOM = hooks.RANDOM
    GREEDY = hooks.GREEDY  # kills strangers, saves Favorites, gives up a spare one in a stall
    BLUFFER = 2  # now and then saves a stranger or attacks a Favorite, to mislead
    HOARDER = 3  # keeps Saves above all, and spends them only on its last two Favorites
    SCHEMER = 4  # separate code, kept out of all training and tuning


_PATIENCE = 20  # turns without a death, plus two a player, before a spare Favorite is let go
_BLUFF_RATE = 0.2
# By kind: what a first copy is worth in the hand.
_CARD_WORTH = np.array([5, 5, 6, 6.5, 6, 4, 1, 4, 3, 2, 0.5, 0.5, 4, 4, 4.5, 0.5, 4.5, 2.5])


@compiled
def _is_spare(sight: BrothersSight, players: int, brother: int) -> bool:
    """Whether a Favorite may die: the game is won anyway, or it stalls and he is weakest."""
    favorites, strangers = living_counts(sight)
    if strangers == 0:
        return True
    if favorites < 2 or sight.turns_since_death < _PATIENCE + 2 * players:
        return False
    for other in range(BROTHER_COUNT):
        is_rival = other != brother and sight.favorites[other] > 0 and not sight.dead[other]
        if is_rival and others_saves(sight, players, other) >= others_saves(
            sight, players, brother
        ):
            return True
    return False


@compiled
def _is_dear(sight: BrothersSight, players: int, brother: int) -> bool:
    return bool(sight.favorites[brother] > 0 and not _is_spare(sight, players, brother))


@compiled
def _card_worth(sight: BrothersSight, style: int, kind: int, copies_kept: int) -> float:
    if kind == Card.SAVE:
        if living_counts(sight)[0] == 0:
            return 0.0
        return 10.0 if style == Style.HOARDER else float(_CARD_WORTH[kind]) - copies_kept
    return float(_CARD_WORTH[kind]) - 2.5 * copies_kept


@compiled
def _rate_event(sight: BrothersSight, card: int) -> float:
    if card == Card.MIRACULOUS_RECOVERY:
        return 6.0 if has_dead_favorite(sight) and living_counts(sight)[1] > 0 else -1.0
    if card == Card.CHANGE_FATE:
        has_useless_favorite = living_counts(sight)[0] < 4
        return 6.0 if has_useless_favorite else -1.0
    if card == Card.NOT_THE_TIME or card == Card.MANIPULATION:
        return 5.0 if can_attack(sight.hand) and not has_active_stranger(sight) else -1.0
    return float(_CARD_WORTH[card])


@compiled
def _rate_save(sight: BrothersSight, players: int, style: int, uniform: float) -> float:
    target = marked(sight.target)
    favorites = living_counts(sight)[0]
    if sight.my_turn or (style == Style.HOARDER and favorites > 2):
        return -1.0
    if style == Style.BLUFFER and uniform < _BLUFF_RATE and sight.hand[Card.SAVE] > 1:
        return 1.0
    return 1.0 if _is_dear(sight, players, target) else -1.0


@implements(hooks.rate, SIGHT)
def rate(sight: BrothersSight, players: int, style: int, action: int, uniform: float) -> float:
    if action == Action.PASS:
        return 0.0
    if style == Style.SCHEMER:
        return schemer.rate(sight, players, action)
    if action < Action.OPPONENT:
        return _rate_event(sight, action - Action.EVENT + FIRST_EVENT)
    if action < Action.KILL:
        return float(sight.opponents[action - Action.OPPONENT].hand_size)
    if action < Action.PAY:
        victim = action - Action.KILL
        if sight.favorites[victim] == 0:
            return 2.0
        if style == Style.BLUFFER and uniform < _BLUFF_RATE and living_counts(sight)[0] > 2:
            return 3.0
        return 1.0 if _is_spare(sight, players, victim) else -1.0
    if action < Action.SAVE:
        return 1.0 if action == Action.PAY else 0.0  # the Accomplice is kept when it can be
    if action == Action.SAVE:
        return _rate_save(sight, players, style, uniform)
    if action == Action.FOOLED_AGAIN:
        return -1.0 if _is_dear(sight, players, marked(sight.target)) else 1.0
    if action < Action.DISMISS:
        return 1.0 if sight.favorites[action - Action.REVIVE] > 0 else 0.0
    if action < Action.ABANDON:
        return 1.0 if sight.favorites[action - Action.DISMISS] > 0 else 0.0
    if action < Action.KEEP:
        brother = action - Action.ABANDON
        return float(2 * sight.dead[brother] + (sight.favorites[brother] > 1))
    if action < Action.DISCARD:
        kind = action - Action.KEEP
        return _card_worth(sight, style, kind, int(sight.hand[kind]))
    kind = action - Action.DISCARD
    return -_card_worth(sight, style, kind, int(sight.hand[kind]) - 1)
