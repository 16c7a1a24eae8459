"""The inputs and labels of the belief network in Brothers, which guesses opponents' Favorites.

Each seat holds hidden Favorite cards, which name brothers, and wins if one of those is the last
alive. The network is asked about one opponent and one brother at a time: is he among that
opponent's Favorites? It reads only `sight`, the observation of the seat that asks. The evidence is
who has attacked and saved whom, which is public. Stored policies (format twelve-policy 1) rely on
these features, so they must not change.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import CategoricalSet, categorical, joined
from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.favorites import copies_held
from twelve.envs.brothers.sight import SIGHT, BrothersOpponent, BrothersSight
from twelve.envs.brothers.state import STATE, BrothersRules, BrothersState
from twelve.envs.jit.compiled import Array, implements, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.jit.records import sum_of

# A level is a count in coarser steps: 0, 1, 2, 3, 4 to 5, 6 to 9, 10 to 19, and 20 or more.
_LEVELS = 8
_LEVEL_BY_COUNT = np.digitize(np.arange(32), [1, 2, 3, 4, 6, 10, 20])

# The opponent's role in an attack on the brother that is under way. Without one, the role is 0.
_IS_ATTACKER = 1
_HAS_PASSED = 2
_ANSWERS_LATER = 3
_IS_SAVER = 4


class BeliefFeatures(Record):
    """The features of one opponent ("it") and one brother ("him").

    Each combines the facts that its text lists. The numbers say how many values each fact can take,
    and a larger count is clipped.
    """

    attacks_and_saves: int = categorical(
        "The level of its attacks on him; the level of its saves of him", _LEVELS, _LEVELS
    )
    saves: int = categorical("The level of all its saves; its saves of him", _LEVELS, 4)
    attacks: int = categorical(
        "The level of all its attacks; its attacks on him; whether he is dead", _LEVELS, 3, 2
    )
    brothers_saved: int = categorical(
        "Whether it has saved him; other brothers it has saved; its known Favorites", 2, 7, 3
    )
    brothers_attacked: int = categorical(
        "Whether it has attacked him; other brothers it has attacked", 2, BROTHER_COUNT
    )
    rank: int = categorical(
        "The level of the living brothers; brothers it has treated better than him", _LEVELS, 7
    )
    chances_to_save: int = categorical(
        "The level of other seats' attacks on him; its saves of him; whether he is dead",
        _LEVELS,
        3,
        2,
    )
    other_savers: int = categorical(
        "Whether it has saved him; other opponents who have; his cards not yet located", 2, 4, 4
    )
    role: int = categorical("Its role in an attack on him that is under way", 5)


BELIEF_FEATURES = CategoricalSet(BeliefFeatures)


@inlined
def _level(count: int) -> int:
    return int(_LEVEL_BY_COUNT[min(count, len(_LEVEL_BY_COUNT) - 1)])


@inlined
def _attacks_and_saves(holder: BrothersOpponent, brother: int) -> tuple[int, int]:
    """Return both as signed integers. In compiled code, a difference of bytes would wrap around."""
    return int(np.int64(holder.attacks[brother])), int(np.int64(holder.saves[brother]))


@inlined
def chance_dealt(hidden_cards: int, hidden_copies: int, drawn_count: int) -> float:
    """Return the chance that some cards, drawn without replacement, include one of the copies."""
    probability_of_none = 1.0
    for drawn in range(drawn_count):
        cards_left = hidden_cards - drawn
        probability_of_none *= max(cards_left - hidden_copies, 0) / cards_left
    return 1 - probability_of_none


@inlined
def _role(sight: BrothersSight, opponent: int) -> int:
    """Return the opponent's role in the attack that is under way, supposing that there is one."""
    holder = sight.opponents[opponent]
    if holder.is_saver:
        return _IS_SAVER
    if holder.has_turn:
        return _IS_ATTACKER
    # Seats get their chance to save the target in order, starting on the attacker's left. So this
    # opponent was asked before the observer if the attacker is the observer, or sits between the
    # observer and the opponent.
    has_passed = bool(sight.my_turn)
    for index in range(opponent):
        has_passed |= sight.opponents[index].has_turn == 1
    return _HAS_PASSED if has_passed else _ANSWERS_LATER


@implements(hooks.describe_secrets, SIGHT)
def describe_secrets(
    sight: BrothersSight, rules: BrothersRules, opponent: int, by_brother: Array, uniform: Array
) -> None:
    """Describe each brother. `uniform` gets the chance that a uniform deal gives him to it."""
    holder = sight.opponents[opponent]
    opponent_count = int(rules.players) - 1

    # Count how this opponent has treated all the brothers. Adding booleans avoids branches.
    total_saves = total_attacks = brothers_saved = brothers_attacked = 0
    for brother in range(BROTHER_COUNT):
        attacks, saves = _attacks_and_saves(holder, brother)
        total_saves += saves
        total_attacks += attacks
        brothers_saved += saves > 0
        brothers_attacked += attacks > 0
    living = BROTHER_COUNT - sum_of(sight.dead)
    known_favorites = sum_of(holder.known_favorites)
    role = _role(sight, opponent)

    # Count the Favorite cards that the observer cannot locate.
    hidden_cards = BROTHER_COUNT * FAVORITE_COPIES - int(rules.favorite_count)
    hidden_cards -= sum_of(sight.abandoned)
    for index in range(opponent_count):
        hidden_cards -= sum_of(sight.opponents[index].known_favorites)

    for brother in range(BROTHER_COUNT):
        if holder.known_favorites[brother]:
            uniform[brother] = 1.0
            continue
        attacks, saves = _attacks_and_saves(holder, brother)
        treated_better = 0
        for other in range(BROTHER_COUNT):
            other_attacks, other_saves = _attacks_and_saves(holder, other)
            treated_better += other_saves - other_attacks > saves - attacks

        # Count how the other seats have treated him, and his cards that are not located.
        attacks_by_others = int(sight.attacks[brother]) - attacks  # the loop adds `attacks` back
        other_savers = 0
        located = int(sight.favorites[brother]) + int(sight.abandoned[brother])
        hidden_copies = FAVORITE_COPIES - located
        for index in range(opponent_count):
            other_seat = sight.opponents[index]
            attacks_by_others += int(other_seat.attacks[brother])
            other_savers += (index != opponent) & (other_seat.saves[brother] > 0)
            hidden_copies -= int(other_seat.known_favorites[brother])
        unknown_favorites = rules.favorite_count - known_favorites
        uniform[brother] = chance_dealt(hidden_cards, hidden_copies, unknown_favorites)

        features: BeliefFeatures = by_brother[brother]
        is_dead = int(sight.dead[brother])
        has_saved = min(saves, 1)
        has_attacked = min(attacks, 1)
        features.attacks_and_saves = joined(_level(attacks), _level(saves), _LEVELS)
        features.saves = joined(_level(total_saves), saves, 4)
        case = joined(_level(total_attacks), attacks, 3)
        features.attacks = joined(case, is_dead, 2)
        case = joined(has_saved, brothers_saved - has_saved, 7)
        features.brothers_saved = joined(case, known_favorites, 3)
        others_attacked = brothers_attacked - has_attacked
        features.brothers_attacked = joined(has_attacked, others_attacked, BROTHER_COUNT)
        features.rank = joined(_level(living), treated_better, 7)
        case = joined(_level(attacks_by_others), saves, 3)
        features.chances_to_save = joined(case, is_dead, 2)
        case = joined(has_saved, other_savers, 4)
        features.other_savers = joined(case, hidden_copies, 4)
        features.role = role * int(sight.target[brother])  # 0 unless he is the target


@implements(hooks.share_held, STATE)
def share_held(game: BrothersState, seat: int, holder: int, brother: int) -> tuple[int, int]:
    """Return (1, 1) if `holder` has the brother and (0, 1) if not. A second copy adds nothing."""
    return min(copies_held(game, holder, brother), 1), 1
