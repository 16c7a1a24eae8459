"""What the belief is told about an opponent's Favorites. It is part of twelve-policy 1."""

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import CategoricalSet, categorical, joined
from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.favorites import copies_held
from twelve.envs.brothers.sight import SIGHT, BrothersOpponent, BrothersSight
from twelve.envs.brothers.state import STATE, BrothersRules, BrothersState
from twelve.envs.jit.compiled import implements, inlined
from twelve.envs.jit.fields import Record

_LEVELS = 8
_LEVEL = np.digitize(np.arange(32), [1, 2, 3, 4, 6, 10, 20])


class BeliefFeatures(Record):
    """For one opponent and one brother. A level is a count of 0, 1, 2, 3, 4, 6, 10 or 20 and up."""

    deeds: int = categorical(
        "The levels of the opponent's attacks on him, and saves", _LEVELS, _LEVELS
    )
    saves: int = categorical("The level of all the opponent's saves, and those of him", _LEVELS, 4)
    attacks: int = categorical("The same for attacks, and whether he is dead", _LEVELS, 3, 2)
    saved: int = categorical("Saved him, other brothers saved, Favorites known", 2, 7, 3)
    attacked: int = categorical("Attacked him, other brothers attacked", 2, BROTHER_COUNT)
    rank: int = categorical(
        "The level of the living, brothers whom the opponent treats better", _LEVELS, 7
    )
    tests: int = categorical("The level of others' attacks on him, saves, dead", _LEVELS, 3, 2)
    crowd: int = categorical("Saved him, other opponents who did, unknown copies of him", 2, 4, 4)
    now: int = categorical(
        "If he is the target: the opponent attacks, has passed, is yet to, saves", 5
    )


BELIEF_FEATURES = CategoricalSet(BeliefFeatures)


@inlined
def _level(count: int) -> int:
    return int(_LEVEL[min(count, len(_LEVEL) - 1)])


@inlined
def _deeds(holder: BrothersOpponent, brother: int) -> tuple[int, int]:
    """Attacks and saves, signed, since compiled code would keep a difference of bytes unsigned."""
    return int(np.int64(holder.attacks[brother])), int(np.int64(holder.saves[brother]))


@implements(hooks.describe_secret, SIGHT)
def describe_secret(
    sight: BrothersSight,
    rules: BrothersRules,
    opponent: int,
    brother: int,
    features: BeliefFeatures,
) -> float:
    holder, rivals = sight.opponents[opponent], int(rules.players) - 1
    if holder.known_favorites[brother]:
        return 1.0
    attacks, saves = _deeds(holder, brother)
    pool = BROTHER_COUNT * FAVORITE_COPIES - int(rules.favorite_count)
    known = all_saves = all_attacks = saved = attacked = better = living = 0
    for other in range(BROTHER_COUNT):
        his_attacks, his_saves = _deeds(holder, other)
        pool, known = pool - int(sight.abandoned[other]), known + int(holder.known_favorites[other])
        all_saves, all_attacks = all_saves + his_saves, all_attacks + his_attacks
        saved, attacked = saved + (his_saves > 0), attacked + (his_attacks > 0)
        better += his_saves - his_attacks > saves - attacks
        living += 1 - int(sight.dead[other])
    copies = FAVORITE_COPIES - int(sight.favorites[brother]) - int(sight.abandoned[brother])
    tests, savers, has_passed = int(sight.attacks[brother]) - attacks, 0, bool(sight.my_turn)
    for index in range(rivals):
        rival = sight.opponents[index]
        copies -= int(rival.known_favorites[brother])
        tests += int(rival.attacks[brother])
        savers += (index != opponent) & (rival.saves[brother] > 0)
        has_passed |= (index < opponent) & (rival.has_turn == 1)
        for other in range(BROTHER_COUNT):
            pool -= int(rival.known_favorites[other])

    is_dead = int(sight.dead[brother])
    features.deeds = joined(_level(attacks), _level(saves), _LEVELS)
    features.saves = joined(_level(all_saves), saves, 4)
    features.attacks = joined(joined(_level(all_attacks), attacks, 3), is_dead, 2)
    features.saved = joined(joined(min(saves, 1), saved - min(saves, 1), 7), known, 3)
    features.attacked = joined(min(attacks, 1), attacked - min(attacks, 1), BROTHER_COUNT)
    features.rank = joined(_level(living), better, 7)
    features.tests = joined(joined(_level(tests), saves, 3), is_dead, 2)
    features.crowd = joined(joined(min(saves, 1), savers, 4), copies, 4)
    role = 4 if holder.is_saver else 1 if holder.has_turn else 2 if has_passed else 3
    features.now = role * int(sight.target[brother])
    lacks = 1.0
    for drawn in range(rules.favorite_count - known):
        lacks *= max(pool - drawn - copies, 0) / (pool - drawn)
    return 1 - lacks


@implements(hooks.share_held, STATE)
def share_held(game: BrothersState, seat: int, holder: int, brother: int) -> tuple[int, int]:
    """A second copy of a Favorite counts for nothing."""
    return min(copies_held(game, holder, brother), 1), 1
