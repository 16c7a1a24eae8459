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
    # A turn of Labors has at most four decisions before the discards: whether to roll or take the
    # free move that the space Mycenae grants, where to move, what to do there or whom to rob, and
    # which Labor (a task that scores points) to complete.
    before_discards = 4
    discards = OVERDRAW  # the most cards by which a hand can exceed its limit
    all_points = int(POINTS.sum())
    return Limits(
        decisions_per_turn=before_discards + discards,
        max_lead=all_points,
        max_shaping=POINT_WORTH * all_points,
    )


def _brothers(setup: Setup) -> Limits:
    # In Brothers, a turn may have one event card. The event Manipulation adds the most decisions:
    # it draws up to two extra brothers as possible targets, and the player dismisses as many.
    event = 1 + ACTIVE_PER_TURN
    attack = 2  # which brother to attack, and which cards to pay with
    discards = OVERDRAW  # the most cards by which a hand can exceed its limit
    # Each seat declines to save the attacked brother at most once. Each Save card in the deck can
    # be played once, and then every other seat may be asked whether to cancel it.
    answers = setup.players * (1 + int(setup.copies[Card.SAVE]))
    return Limits(
        decisions_per_turn=event + attack + discards + answers,
        max_lead=0,  # This game has no points.
        # Shaping pays the change in the share of living brothers that a seat secretly backs.
        max_shaping=1.0,
    )


LIMITS: dict[str, Callable[[Setup], Limits]] = {"labors": _labors, "brothers": _brothers}
