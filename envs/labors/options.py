"""The rules of Twelve Labors that can be varied."""

from twelve.envs.core.game import Option
from twelve.envs.labors.cards import KIND_NAMES, LABOR_COUNT, LABORS, TIER_SIZE, Space
from twelve.envs.labors.state import MAX_REVEALED, LaborsRules
from twelve.support.errors import TwelveError

HAND_LIMIT = 7
OPTIONS = {
    "labors": Option("labor_count", range(1, LABOR_COUNT + 1), LABOR_COUNT),
    "revealed_labors": Option("revealed_limit", range(1, MAX_REVEALED + 1), MAX_REVEALED),
    "mycenae": Option("may_roll_after_mycenae", ("forced", "optional"), "forced"),
}


def check(rules: LaborsRules) -> None:
    """A game with a Labor that nobody can pay for would never end."""
    in_play = TIER_SIZE if rules.labor_count <= TIER_SIZE else LABOR_COUNT
    for name, labor in list(LABORS.items())[:in_play]:
        needs = labor.needs.split()
        for kind in needs:
            if rules.copies[KIND_NAMES.index(kind)] == 0:
                raise TwelveError(f"the Labor {name} needs {kind}, and the deck has none")
        # Of the Labors' places, all but Crete give a card just before the Labor phase.
        if len(needs) > rules.hand_limit + (labor.space != Space.CRETE):
            raise TwelveError(
                f"the Labor {name} needs {len(needs)} cards, which hand_limit={rules.hand_limit} "
                f"does not allow; use at least 5, or at least 3 with labors={TIER_SIZE} or fewer"
            )
