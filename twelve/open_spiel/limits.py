"""The bounds that OpenSpiel wants declared: on a game's length, and on its rewards."""

from collections.abc import Callable
from typing import NamedTuple

from twelve.envs.brothers.cards import Card
from twelve.envs.brothers.state import ACTIVE
from twelve.envs.core.state import OVERDRAW
from twelve.envs.labors.cards import POINTS
from twelve.envs.labors.rules import POINT_WORTH
from twelve.envs.options import Setup


class Limits(NamedTuple):
    decisions_a_turn: int  # of all seats together
    lead: int  # in points
    progress: float  # how far `engine.progress` can move

    def utilities(self, reward: str) -> tuple[float, float]:
        if reward == "margin":
            return -self.lead, self.lead
        return (-self.progress, 1 + self.progress) if reward == "shaped" else (0, 1)


def _labors(setup: Setup) -> Limits:
    # Whether to roll after Mycenae, the move, the space or a theft, a Labor, and the discards.
    points = int(POINTS.sum())
    return Limits(4 + OVERDRAW, points, POINT_WORTH * points)


def _brothers(setup: Setup) -> Limits:
    # An event with its choices, the target and the payment, and the discards.
    own = 1 + ACTIVE + 2 + OVERDRAW
    # Each seat passes on an attack at most once, and every other seat may answer each Save.
    answers = setup.players * (1 + int(setup.copies[Card.SAVE]))
    return Limits(own + answers, 0, 1.0)


LIMITS: dict[str, Callable[[Setup], Limits]] = {"labors": _labors, "brothers": _brothers}
