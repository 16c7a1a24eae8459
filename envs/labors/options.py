"""The options that only Twelve Labors has, and a check that a game with them can be finished."""

from twelve.envs.core.game import Option
from twelve.envs.labors.cards import KIND_NAMES, LABOR_COUNT, TIER_SIZE, Space, possible_labors
from twelve.envs.labors.state import MAX_REVEALED, LaborsRules
from twelve.support.errors import TwelveError

HAND_LIMIT = 7  # as printed in the rulebook
# Each option has the field of the game record that stores it, its allowed values and its default.
OPTIONS = {
    # How many Labors must be completed to end the game. A Labor is a quest, which a player
    # completes on its board space by paying certain cards.
    "labors": Option("labor_count", range(1, LABOR_COUNT + 1), LABOR_COUNT),
    # How many Labors lie face up at once.
    "revealed_labors": Option("revealed_limit", range(1, MAX_REVEALED + 1), MAX_REVEALED),
    # A pawn that lands on the space Mycenae goes to any empty space on its next turn. This says
    # whether it must do so, or may roll the die instead.
    "mycenae": Option("may_roll_after_mycenae", ("forced", "optional"), "forced"),
}


def check(rules: LaborsRules) -> None:
    """Refuse options under which nobody could pay for some Labor, since the game might never end.

    Raises:
        TwelveError: If the deck lacks a kind that a Labor needs, or the hand limit is too low.
    """
    for name, labor in possible_labors(rules.labor_count).items():
        needs = labor.needs.split()
        for kind in needs:
            if rules.copies[KIND_NAMES.index(kind)] == 0:
                raise TwelveError(f"the Labor {name} needs {kind}, and the deck has none")
        # Every Labor's space but Crete lets the player draw a card just before completing the
        # Labor, so the hand can then be one card over its limit.
        cards_drawn = 0 if labor.space == Space.CRETE else 1
        if len(needs) > rules.hand_limit + cards_drawn:
            raise TwelveError(
                f"the Labor {name} needs {len(needs)} cards, which hand_limit={rules.hand_limit} "
                f"does not allow; use at least 5, or at least 3 with labors={TIER_SIZE} or fewer"
            )
