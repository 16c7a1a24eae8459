"""What a match found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from twelve.agents.identity import digest
from twelve.agents.notes import Counts, total
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.comparisons import Comparison, compare, difference
from twelve.evaluation.statistics.intervals import (
    Estimate,
    anytime_mean,
    interquartile_win_rate,
    win_rate,
)
from twelve.evaluation.tallies import ByDeal
from twelve.support.errors import TwelveError

if TYPE_CHECKING:
    import pandas as pd


def trained_elsewhere(spec: AgentSpec) -> Setup | None:
    home = getattr(spec.agent, "trained_on", None)
    return home if isinstance(home, Setup) and home.rules != spec.setup.rules else None


@dataclass(frozen=True)
class Match:
    """The results of `evaluate`. An `index` counts the agents as they were given.

    If the first is a method, its win rate is the interquartile mean of its runs', and the other
    figures are over the games of all runs.
    """

    setup: Setup
    seed: int
    names: list[str]
    identities: list[str]
    trained_at: list[Setup | None]  # for an agent that learned at another table than this
    by_deal: Array  # [deal, named agent] -> mean win reward over rotations and seats
    owners: Array  # which named agent has each place in the lineup
    scores: Array | None  # [game, place in the lineup] -> final points, in a game that has them
    counts: list[Counts]
    """What each agent has counted, such as a chat model's replaced answers, calls and tokens."""
    games: int
    truncated: int
    shared_wins: int
    no_winner: int  # finished, and nobody won
    mean_turns: float
    runs: list[tuple[str, str]]  # the name and identity of each of the first agent's
    by_run: Array  # [run, deal] -> the first agent's mean win reward
    anytime: bool  # whether it stopped on its own result, which its intervals then allow for
    rival: "Match | None"
    """The match of the agent that was compared."""

    @classmethod
    def of(
        cls,
        seed: int,
        method: str | None,
        runs: Sequence[tuple[AgentSpec, ByDeal]],
        field: Sequence[AgentSpec],
        owners: Array,
        anytime: bool = False,
        rival: "Match | None" = None,
    ) -> "Match":
        named, setup = [runs[0][0], *field], runs[0][0].setup
        rewards, counts, scores = map(np.stack, zip(*(each[:3] for _, each in runs), strict=True))
        by_agent = [rewards[..., owners == index].mean(axis=(0, 2)) for index in range(len(named))]
        truncated, shared, unwon, turns = counts.sum(axis=(0, 1)).tolist()
        name, identity = named[0].name, named[0].identity
        if len(runs) > 1:
            name = method or f"{name} and {len(runs) - 1} more"
            identity = digest(*(spec.identity for spec, _ in runs))
        return cls(
            setup=setup,
            seed=seed,
            names=[name, *(spec.name for spec in field)],
            identities=[identity, *(spec.identity for spec in field)],
            trained_at=list(map(trained_elsewhere, named)),
            by_deal=np.stack(by_agent, axis=1),
            owners=owners,
            scores=scores.reshape(-1, setup.players) if setup.game.has_scores else None,
            counts=[
                total(each.total_at(np.flatnonzero(owners == index)) for _, each in runs)
                for index in range(len(named))
            ],
            games=rewards.size,
            truncated=truncated,
            shared_wins=shared,
            no_winner=unwon,
            mean_turns=turns / rewards.size,
            runs=[(spec.name, spec.identity) for spec, _ in runs],
            by_run=rewards[..., 0],
            anytime=anytime,
            rival=rival,
        )

    def __repr__(self) -> str:
        """Short, since a notebook shows it, and the arrays have a row for each deal."""
        verdict = f" {self.comparison.verdict}" if self.comparison else ""
        played = f"{self.games:,} games of {self.setup}"
        return f"<Match: {self.names[0]} wins {self.win_rate()} in {played}.{verdict}>"

    def win_rate(self, index: int = 0) -> Estimate:
        """The mean win reward, with its 95% interval."""
        if index == 0 and len(self.runs) > 1:
            return interquartile_win_rate(self.by_run)
        by_deal = self.by_deal[:, index]
        return anytime_mean(by_deal, 0.0, 1.0) if self.anytime else win_rate(by_deal)

    def gain_over(self, other: "Match") -> Estimate:
        """The first agents' paired difference, when both matches had the same seed and field."""
        if self.by_run.shape[1] != other.by_run.shape[1]:
            raise TwelveError("a paired difference needs two matches with as many deals")
        return difference(self.by_run, other.by_run)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The difference from the agent that was compared, and the verdict."""
        if (rival := self.rival) is None:
            return None
        return compare(self.by_run, rival.by_run, (self.names[0], rival.names[0]), self.anytime)

    def _result(self, index: int) -> dict[str, Any]:
        result = _rated(self.names[index], self.identities[index], self.win_rate(index))
        if self.counts[index]:
            result["counts"] = self.counts[index]
        if self.scores is not None:
            places = np.flatnonzero(self.owners == index)
            rivals = [np.delete(self.scores, place, axis=1).max(axis=1).mean() for place in places]
            own = float(self.scores[:, places].mean())
            result |= {"mean_score": own, "mean_margin": own - float(np.mean(rivals))}
        if (elsewhere := self.trained_at[index]) is not None:
            result["trained_at"] = elsewhere.description
        if index == 0 and len(self.runs) > 1:
            runs = zip(self.runs, map(win_rate, self.by_run), strict=True)
            result["seeds"] = [_rated(*run, rate) for run, rate in runs]
        return result

    def to_json(self) -> dict[str, Any]:
        """The table, the counts, each agent's identity and figures, and any comparison."""
        counts = ("games", "truncated", "shared_wins", "no_winner", "mean_turns")
        report = {
            **self.setup.description,
            "seed": str(self.seed),  # as text, since many JSON readers round numbers above 2^53
            **{key: getattr(self, key) for key in counts},
            "results": list(map(self._result, range(len(self.names)))),
        }
        if self.rival and self.comparison:
            report["comparison"] = self.rival._result(0) | self.comparison.to_json()
        return report

    def to_frame(self) -> "pd.DataFrame":
        """A row for the agent, and one for the compared agent that also has the comparison."""
        import pandas as pd

        sides = filter(None, (self, self.rival))
        rows = [each._result(0) | each.counts[0] | {"seeds": len(each.runs)} for each in sides]
        rows[-1] |= self.comparison.to_row() if self.comparison else {}
        return pd.DataFrame(rows).set_index("agent").drop(columns="counts", errors="ignore")

    def runs_frame(self) -> "pd.DataFrame":
        """A row for each run of the agent and of the compared one."""
        import pandas as pd

        return pd.DataFrame(
            {"method": each.names[0], **_rated(*run, win_rate(by_deal))}
            for each in filter(None, (self, self.rival))
            for run, by_deal in zip(each.runs, each.by_run, strict=True)
        )


def _rated(name: str, identity: str, rate: Estimate) -> dict[str, Any]:
    figures = dict(zip(("win_rate", "low", "high"), rate, strict=True))
    return {"agent": name, "identity": identity, **figures}
