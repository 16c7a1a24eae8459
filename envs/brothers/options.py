"""The rules of Twelve Brothers that can be varied."""

from twelve.envs.brothers.cards import BROTHER_COUNT
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.state import BrothersRules
from twelve.envs.core.game import Option
from twelve.support.errors import TwelveError

HAND_LIMIT = 5
FAVORITES = 4
OPTIONS = {
    "brothers": Option("brother_count", range(2, BROTHER_COUNT + 1), BROTHER_COUNT),
    "favorites": Option("favorite_count", range(1, FAVORITES + 1), FAVORITES),
    "fooled_again": Option("only_attacker_negates", ("anyone", "attacker"), "anyone"),
}


def check(rules: BrothersRules) -> None:
    if not can_attack(rules.copies):
        raise TwelveError("the deck needs two of kill, plot and accomplice, or nobody can attack")
