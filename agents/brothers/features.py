"""What the scoring network is told about a Brothers decision, all of it from the observation.

Brothers and opponents are described, never named, so one network can take any table.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers.reading import chance_held, living_counts
from twelve.envs.brothers.cards import BROTHER_COUNT, FIRST_EVENT, KIND_COUNT, Card
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.sight import SIGHT, BrothersOpponent, BrothersSight
from twelve.envs.brothers.state import (
    ABANDON,
    ACTION_NAMES,
    DISCARD,
    DISMISS,
    EVENT,
    KEEP,
    KILL,
    OPPONENT,
    PAY,
    REVIVE,
    SAVE,
    Phase,
)
from twelve.envs.core.sight import card_at, marked
from twelve.envs.jit.compiled import Array, compiled, implements

_PHASES = len(Phase)
_BROTHER, _RIVAL = 18, 6
_RANKED = 3  # the summary shows the best-supported Favorites and strangers, this many of each
ACTION_SIZE = _BROTHER + _RIVAL + 2
SUMMARY_SIZE = _PHASES + KIND_COUNT + 2 * _RANKED * 3 + 36
_BY_VERB = ("opponent", "kill", "revive", "dismiss", "abandon")
_GROUP_NAMES = [name.split(":")[0] if name.startswith(_BY_VERB) else name for name in ACTION_NAMES]
ACTION_GROUPS = np.array([_GROUP_NAMES.index(name) for name in _GROUP_NAMES])


@compiled
def _support(sight: BrothersSight, players: int, brother: int) -> float:
    """How many opponents are likely to hold a brother."""
    total = 0.0
    for index in range(players - 1):
        total += chance_held(sight, sight.opponents[index], brother)
    return total


@compiled
def _describe_brother(
    sight: BrothersSight, players: int, brother: int, support: Array, out: Array
) -> None:
    is_favorite = sight.favorites[brother] > 0
    out[0] = is_favorite
    out[1] = sight.favorites[brother] > 1
    out[2] = sight.dead[brother]
    out[3] = support[brother]
    saves = attacks = 0
    answers_later = not sight.my_turn
    for index in range(players - 1):
        opponent = sight.opponents[index]
        saves += int(opponent.saves[brother])
        attacks += int(opponent.attacks[brother])
        out[4] += opponent.saves[brother] > 0
        out[5] += 0.5 * (opponent.attacks[brother] > 0)
        chance = chance_held(sight, opponent, brother)
        out[6] += chance * min(opponent.hand_size, 5) / 4
        out[7] += chance * min(opponent.known_hand[Card.SAVE], 2)
        answers_later &= not opponent.has_turn
        out[8] += chance * answers_later
    out[9] = np.sqrt(saves) / 2
    out[10] = np.sqrt(attacks) / 2
    out[11] = np.sqrt(np.float32(sight.saves[brother])) / 2
    out[12] = np.sqrt(np.float32(sight.attacks[brother])) / 2
    best_favorite = best_stranger = 0.0
    for other in range(BROTHER_COUNT):
        if other != brother and not sight.dead[other]:
            if sight.favorites[other]:
                best_favorite = max(best_favorite, support[other])
                out[13] += support[other] >= support[brother]
            else:
                best_stranger = max(best_stranger, support[other])
    out[14] = support[brother] - best_favorite
    out[15] = support[brother] - best_stranger
    out[16] = sight.known_fate[brother] > BROTHER_COUNT - 2
    out[17] = is_favorite and living_counts(sight)[0] == 1


@compiled
def _describe_rival(sight: BrothersSight, opponent: BrothersOpponent, out: Array) -> None:
    out[0] = opponent.hand_size / 4
    out[1] = opponent.known_hand[Card.SAVE]
    for brother in range(BROTHER_COUNT):
        out[2] += opponent.known_favorites[brother] / 2
        if not sight.dead[brother]:
            out[3 if sight.favorites[brother] else 4] += chance_held(sight, opponent, brother)
            out[5] += 0.5 * (sight.favorites[brother] > 0 and opponent.attacks[brother] > 0)


@compiled
def _rank_brothers(
    sight: BrothersSight, players: int, favorites: bool, support: Array, out: Array
) -> None:
    listed = 0
    for rank in range(_RANKED):
        best = -1
        for brother in range(BROTHER_COUNT):
            fits = not sight.dead[brother] and (sight.favorites[brother] > 0) == favorites
            if (
                fits
                and not listed >> brother & 1
                and (best < 0 or support[brother] > support[best])
            ):
                best = brother
        if best >= 0:
            listed |= 1 << best
            out[3 * rank] = 1
            out[3 * rank + 1] = support[best]
            for index in range(players - 1):
                out[3 * rank + 2] += 0.5 * (sight.opponents[index].attacks[best] > 0)


@compiled
def _summarize(sight: BrothersSight, players: int, support: Array, out: Array) -> None:
    for phase in range(_PHASES):
        out[phase] = sight.phase[phase]
    for kind in range(KIND_COUNT):
        out[_PHASES + kind] = np.sqrt(np.float32(sight.hand[kind]))
    at = _PHASES + KIND_COUNT
    _rank_brothers(sight, players, True, support, out[at:])
    _rank_brothers(sight, players, False, support, out[at + 3 * _RANKED :])
    totals = out[at + 6 * _RANKED :]
    favorites, strangers = living_counts(sight)
    totals[0] = favorites / 2
    totals[1] = strangers / 4
    totals[2] = favorites / (favorites + strangers)
    totals[3] = 2 / (favorites + strangers)
    totals[4] = can_attack(sight.hand)
    totals[5] = sight.hand_size / 4
    totals[6] = sight.hand_size > 5
    totals[7] = sight.my_turn
    totals[8] = min(sight.turns_since_death, 40) / 20
    totals[9] = sight.turns_since_death / 128
    totals[10] = (players - 4) / 4
    totals[11] = 2 / players
    totals[12] = sight.deck_size / 30
    totals[13] = (15 - int(sight.discard[Card.SAVE]) - int(sight.hand[Card.SAVE])) / 8
    totals[14] = sight.discard[Card.FOOLED_AGAIN]
    totals[15] = sight.discard[Card.CHANGE_FATE]
    totals[16] = sight.discard[Card.MIRACULOUS_RECOVERY]
    totals[17] = card_at(sight.known_deck, 0) == Card.SAVE
    totals[18] = sight.extra_turn
    for index in range(players - 1):
        opponent = sight.opponents[index]
        totals[19] += opponent.hand_size / (4 * (players - 1))
        totals[20] += opponent.known_hand[Card.SAVE] / 2
        if opponent.has_turn:
            totals[21] = (index + 1) / players
    for brother in range(BROTHER_COUNT):
        mine = int(sight.favorites[brother] > 0)
        if sight.dead[brother]:
            totals[22] += sight.favorites[brother] / 2
            totals[23] = max(totals[23], mine * support[brother])
        else:
            totals[24] += sight.favorites[brother] > 1
            totals[25 + mine] += sight.active[brother]
            totals[27 + mine] += sight.active[brother] * support[brother]
            totals[29 + mine] += sight.target[brother]
            totals[31 + mine] += sight.target[brother] * support[brother]
            totals[33 + mine] += sight.fate_discard[brother] / 3
            totals[35] += (3 - int(sight.favorites[brother]) - int(sight.abandoned[brother])) / 18


@implements(hooks.describe, SIGHT)
def describe(
    sight: BrothersSight, players: int, actions: Array, summary: Array, features: Array
) -> None:
    # Compiled code cannot allocate, so the supports borrow the row after the last action's.
    support = features[len(actions)]
    for brother in range(BROTHER_COUNT):
        support[brother] = _support(sight, players, brother)
    _summarize(sight, players, support, summary)
    for index in range(len(actions)):
        action, out = actions[index], features[index]
        brother = kind = -1
        if EVENT <= action < OPPONENT:
            kind = action - EVENT + FIRST_EVENT
        elif OPPONENT <= action < KILL:
            _describe_rival(sight, sight.opponents[action - OPPONENT], out[_BROTHER:])
        elif KILL <= action < PAY:
            brother = action - KILL
        elif SAVE <= action < REVIVE:
            brother = marked(sight.target)
        elif REVIVE <= action < KEEP:
            brother = action - (
                REVIVE if action < DISMISS else DISMISS if action < ABANDON else ABANDON
            )
        elif action >= KEEP:
            kind = action - (KEEP if action < DISCARD else DISCARD)
        if brother >= 0:
            _describe_brother(sight, players, brother, support, out)
        if kind >= 0:
            out[-2] = sight.hand[kind] / 2
            out[-1] = sight.known_deck[kind] / 64
