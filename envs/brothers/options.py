"""The options that only Twelve Brothers has, and a check that a game with them can be finished."""

from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.state import BrothersRules
from twelve.envs.core.game import Option
from twelve.support.errors import TwelveError

HAND_LIMIT = 5  # as printed in the rulebook
_PRINTED_FAVORITES = 4
# Each option has the field of the game record that stores it, its allowed values and its default.
OPTIONS = {
    # How many brothers are alive at the start.
    "brothers": Option("brother_count", range(2, BROTHER_COUNT + 1), BROTHER_COUNT),
    # How many Favorites each seat is dealt. A Favorite is a secret card that names a brother, and
    # wins if he is the last one alive.
    "favorites": Option("favorite_count", range(1, _PRINTED_FAVORITES + 1), _PRINTED_FAVORITES),
    # Whether the Favorite cards of the brothers who start dead are set aside before the deal.
    "living_favorites": Option("living_favorites", (False, True), False),
    # Who may play the card Fooled Again, which cancels the Save card that would stop an attack.
    "fooled_again": Option("only_attacker_negates", ("anyone", "attacker"), "anyone"),
}


def check(rules: BrothersRules) -> None:
    """Refuse options under which the game cannot be dealt, or no brother could ever die.

    Raises:
        TwelveError: If even a hand that held the whole deck could not attack, or if there are too
            few Favorite cards of living brothers for `living_favorites`.
    """
    if not can_attack(rules.copies):
        raise TwelveError("the deck needs two of kill, plot and accomplice, or nobody can attack")
    needed = int(rules.players) * int(rules.favorite_count)
    available = FAVORITE_COPIES * int(rules.brother_count)
    if rules.living_favorites and needed > available:
        raise TwelveError(
            f"living_favorites leaves {available} Favorite cards with brothers="
            f"{rules.brother_count}, but {rules.players} players with favorites="
            f"{rules.favorite_count} need {needed}; lower favorites or raise brothers"
        )
