"""The scripted strategies (styles) of Twelve Brothers, which rate each action by fixed rules.

A seat wins if the last brother alive is one of its hidden Favorites. The other brothers are
strangers to it. A style reads the seat's `sight` (its observation), and the legal action with the
highest rating is played. Passing is rated 0, so 1 means "do it" and -1 means "pass instead".
"""

from enum import IntEnum

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers import schemer
from twelve.agents.brothers.reading import (
    has_active_stranger,
    has_dead_favorite,
    living_counts,
    saves_by_opponents,
)
from twelve.envs.brothers.cards import BROTHER_COUNT, FIRST_EVENT, Card
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.sight import SIGHT, BrothersSight
from twelve.envs.brothers.state import Action
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled, implements


class Style(IntEnum):
    """The scripted ways of playing. `BLUFFER` and `HOARDER` are variations of `GREEDY`."""

    RANDOM = hooks.RANDOM
    GREEDY = hooks.GREEDY  # kills strangers, saves Favorites, lets one die if play stalls
    BLUFFER = 2  # now and then saves a stranger or attacks a Favorite, to mislead
    HOARDER = 3  # keeps Saves above all, and spends them only on its last two Favorites
    SCHEMER = 4  # has its own rules in schemer.py, and is kept out of all training and tuning


# Play has stalled after this many turns without a death, plus so many for each player. A seat then
# lets a Favorite die, since seats that share their Favorites would otherwise save them forever.
_STALL_TURNS = 20
_STALL_TURNS_PER_PLAYER = 2
_BLUFF_RATE = 0.2  # the probability that `bluffer` bluffs when it can afford to
_FEW_FAVORITES = 2  # with no more than these alive, `hoarder` saves and `bluffer` attacks none
_DEFAULT_FAVORITE_COUNT = 4

# What the first copy of a card is worth in the hand. Events are also played in this order.
_WORTH_BY_CARD = {
    Card.ACCOMPLICE: 6.5,
    Card.SAVE: 6.0,
    Card.FOOLED_AGAIN: 6.0,
    Card.KILL: 5.0,
    Card.PLOT: 5.0,
    Card.ROYAL_SISTER: 4.5,
    Card.CHANGE_FATE: 4.5,
    Card.INTRIGUE: 4.0,
    Card.MIRACULOUS_RECOVERY: 4.0,
    Card.CONJURATION: 4.0,
    Card.CONSPIRACY: 4.0,
    Card.MISLEAD: 3.0,
    Card.MANIPULATION: 2.5,
    Card.NOT_THE_TIME: 2.0,
    Card.SUBTERFUGE: 1.0,
    Card.SPIES: 0.5,
    Card.FORTUNE_TELLER: 0.5,
    Card.DIVINATION: 0.5,
}
_CARD_WORTH = np.array([_WORTH_BY_CARD[card] for card in Card])  # compiled code cannot read a dict
_DUPLICATE_PENALTY = 2.5  # for each other copy in the hand; a Save loses only 1
_HOARDED_SAVE_WORTH = 10.0
# Four event cards are played only when they help, and then before all other events.
_REGAIN_A_FAVORITE = 6.0  # Miraculous Recovery and Change Fate
_FIND_A_TARGET = 5.0  # Not the Time and Manipulation, which change who can be attacked this turn

# The ratings of attacks.
_ATTACK_AS_BLUFF = 3.0
_ATTACK_STRANGER = 2.0
_ATTACK_EXPENDABLE_FAVORITE = 1.0


@compiled
def _is_expendable(sight: BrothersSight, players: int, brother: int) -> bool:
    """Return whether the seat is willing to let one of its Favorites die.

    It is if only its Favorites are alive, since it then wins anyway. It also is if play has
    stalled, and the opponents have saved another of its living Favorites at least as often.
    """
    living_favorites, living_strangers = living_counts(sight)
    if living_strangers == 0:
        return True
    stall_turns = _STALL_TURNS + _STALL_TURNS_PER_PLAYER * players
    if living_favorites < 2 or sight.turns_since_death < stall_turns:
        return False
    saves = saves_by_opponents(sight, players, brother)
    for other in range(BROTHER_COUNT):
        is_alternative = other != brother and sight.favorites[other] > 0 and not sight.dead[other]
        if is_alternative and saves_by_opponents(sight, players, other) >= saves:
            return True
    return False


@compiled
def _wants_alive(sight: BrothersSight, players: int, brother: int) -> bool:
    return bool(sight.favorites[brother] > 0 and not _is_expendable(sight, players, brother))


@compiled
def _card_worth(sight: BrothersSight, style: int, kind: int, other_copies: int) -> float:
    """Return what a card is worth in a hand that has `other_copies` more of its kind."""
    if kind == Card.SAVE:
        living_favorites, _ = living_counts(sight)
        if living_favorites == 0:
            return 0.0
        if style == Style.HOARDER:
            return _HOARDED_SAVE_WORTH
        return float(_CARD_WORTH[kind]) - other_copies
    return float(_CARD_WORTH[kind]) - _DUPLICATE_PENALTY * other_copies


@compiled
def _rate_event(sight: BrothersSight, card: int) -> float:
    if card == Card.MIRACULOUS_RECOVERY:
        _, living_strangers = living_counts(sight)
        return _REGAIN_A_FAVORITE if has_dead_favorite(sight) and living_strangers > 0 else -1.0
    if card == Card.CHANGE_FATE:
        # With the default number of Favorite cards, fewer means that one is dead or a duplicate.
        living_favorites, _ = living_counts(sight)
        return _REGAIN_A_FAVORITE if living_favorites < _DEFAULT_FAVORITE_COUNT else -1.0
    if card == Card.NOT_THE_TIME or card == Card.MANIPULATION:
        lacks_target = can_attack(sight.hand) and not has_active_stranger(sight)
        return _FIND_A_TARGET if lacks_target else -1.0
    return float(_CARD_WORTH[card])


@compiled
def _rate_save(sight: BrothersSight, players: int, style: int, uniform: float) -> float:
    target = marked(sight.target)
    living_favorites, _ = living_counts(sight)
    is_hoarding = style == Style.HOARDER and living_favorites > _FEW_FAVORITES
    if sight.my_turn or is_hoarding:  # on its own turn, the seat is the attacker
        return -1.0
    if style == Style.BLUFFER and uniform < _BLUFF_RATE and sight.hand[Card.SAVE] > 1:
        return 1.0
    return 1.0 if _wants_alive(sight, players, target) else -1.0


@implements(hooks.rate, SIGHT)
def rate(sight: BrothersSight, players: int, style: int, action: int, uniform: float) -> float:
    """Return how much a style likes a legal action.

    The actions of one type have consecutive numbers, and each member of `Action` is the first of
    its type. So each `action < Action.X` below selects the type that comes just before X.
    """
    if action == Action.PASS:
        return 0.0
    if style == Style.SCHEMER:
        return schemer.rate(sight, players, action)
    if action < Action.OPPONENT:  # play an event
        return _rate_event(sight, action - Action.EVENT + FIRST_EVENT)
    if action < Action.KILL:  # aim the event, at the opponent with the most cards
        return float(sight.opponents[action - Action.OPPONENT].hand_size)
    if action < Action.PAY:  # attack a brother
        victim = action - Action.KILL
        if sight.favorites[victim] == 0:
            return _ATTACK_STRANGER
        if style == Style.BLUFFER and uniform < _BLUFF_RATE:
            living_favorites, _ = living_counts(sight)
            if living_favorites > _FEW_FAVORITES:
                return _ATTACK_AS_BLUFF
        return _ATTACK_EXPENDABLE_FAVORITE if _is_expendable(sight, players, victim) else -1.0
    if action < Action.SAVE:  # pay for the attack, if possible without the Accomplice
        return 1.0 if action == Action.PAY else 0.0
    if action == Action.SAVE:
        return _rate_save(sight, players, style, uniform)
    if action == Action.FOOLED_AGAIN:  # cancel another seat's Save
        return -1.0 if _wants_alive(sight, players, marked(sight.target)) else 1.0
    if action < Action.DISMISS:  # revive a brother
        return 1.0 if sight.favorites[action - Action.REVIVE] > 0 else 0.0
    if action < Action.ABANDON:  # dismiss an Active Brother, who then cannot be attacked this turn
        return 1.0 if sight.favorites[action - Action.DISMISS] > 0 else 0.0
    if action < Action.KEEP:  # abandon a Favorite card: a dead one first, and then a duplicate
        brother = action - Action.ABANDON
        return float(2 * sight.dead[brother] + (sight.favorites[brother] > 1))
    if action < Action.DISCARD:  # keep one of three drawn cards
        kind = action - Action.KEEP
        return _card_worth(sight, style, kind, int(sight.hand[kind]))
    kind = action - Action.DISCARD
    return -_card_worth(sight, style, kind, int(sight.hand[kind]) - 1)
