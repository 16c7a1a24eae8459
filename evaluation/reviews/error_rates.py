"""An agent's error rate in a match: the mean cost of its decisions, by a reviewer's opinion.

A deal is one shuffle with its dice, which a match plays once in each seating. A method has one run
for each training seed, and a single agent is one run.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from twelve.agents.review.win_chance import untrained_options_notice
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.evaluation.reviews.reviewer import Reviewer
from twelve.evaluation.statistics.intervals import Estimate
from twelve.evaluation.statistics.ratios import linearized, nonnegative_ratio, paired_gap
from twelve.support.errors import TwelveError


class Review(NamedTuple):
    """What a reviewer made of a match. It is an opinion, and enters no score or verdict."""

    reviewer: str
    """The reviewer's name."""
    error_rate: Estimate
    """The mean chance of winning that a decision of the evaluated agent gives up."""
    compared_error_rate: Estimate | None
    """The same for the agent given as `compare`, or None without one."""
    difference: Estimate | None
    """The first error rate less the second, taken deal by deal, or None without `compare`."""
    notice: str | None
    """A warning if the win chances were not trained with the match's rule options, or None."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields that are not None, with each estimate as `value`, `low` and `high`."""
        return {
            name: field._asdict() if isinstance(field, Estimate) else field
            for name, field in self._asdict().items()
            if field is not None
        }


class RunCosts(NamedTuple):
    """The summed cost of one run's decisions in each deal, and the number of those decisions."""

    totals: Array
    counts: Array

    @classmethod
    def of(
        cls,
        replays: Iterable[Replay],
        reviewer: Reviewer,
        players: int,
        on_game: Callable[[], object],
    ) -> "RunCosts":
        """Review the focal seat in the games of whole deals, which must come in their order."""
        by_game = []
        for replay in replays:
            games = replay.game_records()[:-1]
            steps = np.flatnonzero(games["seat"] == replay.focal_seat)
            grades = reviewer.grade(replay, steps, replay.setup.copy_of(games, steps))
            by_game.append((grades.costs.sum(), len(steps)))
            on_game()
        totals, counts = np.reshape(by_game, (-1, players, 2)).sum(axis=1).T
        if not counts.any():
            raise TwelveError("the agent made no decision, so there is nothing to review")
        return cls(totals, counts)


def review_of(setup: Setup, reviewer: Reviewer, sides: Sequence[Sequence[RunCosts]]) -> Review:
    """Sum up the costs of the evaluated agent's runs and, if there is a second side, of those."""
    # Each side becomes its totals and its counts, both of shape (runs, deals).
    first, *compared = (np.stack(runs, axis=1) for runs in sides)
    compared_error_rate = None
    difference = None
    if compared:
        compared_error_rate = nonnegative_ratio(*compared[0])
        difference = paired_gap(linearized(*first), linearized(*compared[0]))
    return Review(
        reviewer=reviewer.agent(setup).name,
        error_rate=nonnegative_ratio(*first),
        compared_error_rate=compared_error_rate,
        difference=difference,
        notice=untrained_options_notice(setup),
    )
