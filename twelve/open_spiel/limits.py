"""Upper bounds on a game's length and rewards, which OpenSpiel needs a game to declare."""

from collections.abc import Callable
from typing import NamedTuple

from twelve.envs.brothers.cards import Card
from twelve.envs.brothers.state import ACTIVE_PER_TURN
from twelve.envs.core.state import OVERDRAW
from twelve.envs.labors.cards import POINTS
from twelve.envs.labors.rules import POINT_WORTH
from twelve.envs.options import Setup


class Limits(NamedTuple):
    """The bounds for one game with its options."""

    decisions_per_turn: int  # the most that all seats together can make in one turn
    max_lead: int  # the most points by which one seat can lead another
    max_shaping: float  # the most that shaping can add to a seat's return, or take from it

    def utility_range(self, reward: str) -> tuple[float, float]:
        """Return the lowest and the highest return of a seat, under this `reward` option."""
        if reward == "margin":
            return -self.max_lead, self.max_lead
        if reward == "shaped":
            return -self.max_shaping, 1 + self.max_shaping
        return 0, 1


def _labors(setup: Setup) -> Limits:
    # A seat may decide whether to roll after Mycenae, where to move, what to do there or whom to
    # rob, and which Labor to complete.
    before_discards = 4
    discards = OVERDRAW  # the most cards by which a hand can exceed its limit
    all_points = int(POINTS.sum())
    return Limits(
        decisions_per_turn=before_discards + discards,
        max_lead=all_points,
        max_shaping=POINT_WORTH * all_points,
    )


def _brothers(setup: Setup) -> Limits:
    event = 1 + ACTIVE_PER_TURN  # the card, and at most the two dismissals of Manipulation
    attack = 2  # the target and the payment
    discards = OVERDRAW  # the most cards by which a hand can exceed its limit
    # Each seat declines to save at most once. Each Save in the deck can be played once, and then
    # every other seat may be asked whether to negate it.
    answers = setup.players * (1 + int(setup.copies[Card.SAVE]))
    return Limits(
        decisions_per_turn=event + attack + discards + answers,
        max_lead=0,  # This game has no points.
        max_shaping=1.0,  # Shaping follows the share of the living who are a seat's Favorites.
    )


LIMITS: dict[str, Callable[[Setup], Limits]] = {"labors": _labors, "brothers": _brothers}
