"""`Match`, the result of `twelve.evaluate`: win rates with intervals, as JSON or as data frames.

In a match, the first agent takes one seat and its opponents fill the rest. A deal is one shuffle,
played once in each rotation of the seats. The first agent may be a method, which has one trained
run for each training seed. Every run then plays the same deals.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from twelve.agents.identity import digest
from twelve.agents.notes import Counts, total
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.comparisons import Comparison, compare, difference
from twelve.evaluation.results.lineups import agent_index_by_place
from twelve.evaluation.reviews.error_rates import Review
from twelve.evaluation.statistics.intervals import (
    Estimate,
    anytime_mean,
    interquartile_win_rate,
    win_rate,
)
from twelve.evaluation.tallies import ByDeal
from twelve.support.errors import TwelveError
from twelve.support.tables import Table

if TYPE_CHECKING:
    import pandas as pd


def other_training_setup(spec: AgentSpec) -> Setup | None:
    """Return the setup that an agent was trained on, if that had other players or rules."""
    trained_on = getattr(spec.agent, "trained_on", None)
    if isinstance(trained_on, Setup) and trained_on.rules != spec.setup.rules:
        return trained_on
    return None


class _Points(NamedTuple):
    """An agent's mean final points, and its mean lead over the best other player."""

    mean_score: float
    mean_margin: float


@dataclass(frozen=True)
class _AgentSummary:
    """The figures that a report gives for one agent, or for one run of a method."""

    name: str
    identity: str
    win_rate: Estimate
    counts: Counts | None = None
    points: _Points | None = None
    trained_at: Setup | None = None
    runs: Sequence["_AgentSummary"] = ()

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "agent": self.name,
            "identity": self.identity,
            "win_rate": self.win_rate.value,
            "low": self.win_rate.low,
            "high": self.win_rate.high,
        }
        if self.counts:
            document["counts"] = self.counts
        if self.points is not None:
            document |= self.points._asdict()
        if self.trained_at is not None:
            document["trained_at"] = self.trained_at.description
        if self.runs:
            document["seeds"] = [run.to_json() for run in self.runs]
        return document


@dataclass(frozen=True)
class Match:
    """The results of `twelve.evaluate`.

    Agents are numbered as they were given, so the evaluated agent is 0 and the opponents follow.
    If agent 0 is a method with several training seeds, its win rate is the interquartile mean of
    its runs' win rates. All other figures are then over the games of all its runs.

    Attributes:
        setup: The game, with its player count and options.
        seed: The seed of the deals.
        names: Each agent's name.
        identities: Each agent's identity, which is a digest of its code, weights and options.
        trained_at: For each agent, the setup that it was trained on if that had other players or
            rules, and otherwise None.
        by_deal: Each agent's mean win reward in each deal. Shape (deals, agents).
        owners: For each player, the number of the agent that controlled it. One opponent in a game
            of four players gives [0, 1, 1, 1].
        scores: Each game's final points, with the players in the order of `owners`. Shape (games,
            players). It is None in a game without points.
        counts: The totals of each agent's own counters, such as a chat model's calls and tokens.
        games: The number of games.
        truncated: How many games `max_turns` cut off. Nobody wins those.
        shared_wins: How many games had several winners.
        no_winner: How many games finished with no winner.
        mean_turns: The mean length of a game.
        runs: The name and identity of each run of agent 0. A single agent is one run.
        by_run: The mean win reward of each run of agent 0 in each deal. Shape (runs, deals).
        anytime: Whether `evaluate` was given `until_decided`, which stops play once it is clear
            which agent is better. The intervals are then wider, so that they stay valid under such
            stopping.
        rival: The `Match` of the second agent that `evaluate` was given as `compare`, or None.
        review: The error rates, if `evaluate` was given `review`, and otherwise None.

    Example:
        >>> match = twelve.evaluate("labors", "thief", "greedy", compare="greedy")
        >>> print(match.win_rate(), match.comparison.verdict)
    """

    setup: Setup
    seed: int
    names: list[str]
    identities: list[str]
    trained_at: list[Setup | None]
    by_deal: Array
    owners: Array
    scores: Array | None
    counts: list[Counts]
    games: int
    truncated: int
    shared_wins: int
    no_winner: int
    mean_turns: float
    runs: list[tuple[str, str]]
    by_run: Array
    anytime: bool
    rival: "Match | None"
    review: Review | None = None

    @classmethod
    def of(
        cls,
        seed: int,
        name: str,
        runs: Sequence[AgentSpec],
        results: Sequence[ByDeal],
        opponents: Sequence[AgentSpec],
        anytime: bool = False,
        rival: "Match | None" = None,
    ) -> "Match":
        """Build the match of the agent or method `name`, from one result for each of its runs."""
        setup = runs[0].setup
        specs = [runs[0], *opponents]
        owners = np.array(agent_index_by_place(len(opponents), setup.players))
        rewards = np.stack([result.rewards for result in results])  # Shape (runs, deals, players).
        scores = np.stack([result.scores for result in results])
        games = rewards.size  # A deal has as many games as there are players.
        identity = digest(*(run.identity for run in runs)) if len(runs) > 1 else runs[0].identity

        rewards_by_agent = []
        counts_by_agent = []
        for index in range(len(specs)):
            is_agent = owners == index
            places = np.flatnonzero(is_agent)
            rewards_by_agent.append(rewards[..., is_agent].mean(axis=(0, 2)))
            counts_by_agent.append(total(result.counts_at(places) for result in results))

        return cls(
            setup=setup,
            seed=seed,
            names=[name, *(spec.name for spec in opponents)],
            identities=[identity, *(spec.identity for spec in opponents)],
            trained_at=[other_training_setup(spec) for spec in specs],
            by_deal=np.stack(rewards_by_agent, axis=1),
            owners=owners,
            scores=scores.reshape(-1, setup.players) if setup.game.has_scores else None,
            counts=counts_by_agent,
            games=games,
            truncated=sum(int(result.truncated.sum()) for result in results),
            shared_wins=sum(int(result.shared_wins.sum()) for result in results),
            no_winner=sum(int(result.no_winner.sum()) for result in results),
            mean_turns=sum(int(result.turns.sum()) for result in results) / games,
            runs=[(run.name, run.identity) for run in runs],
            by_run=rewards[..., 0],
            anytime=anytime,
            rival=rival,
        )

    def __repr__(self) -> str:
        # A notebook shows this, and the dataclass's default repr would print every array.
        verdict = f" {self.comparison.verdict}" if self.comparison else ""
        played = f"{self.games:,} games of {self.setup}"
        return f"<Match: {self.names[0]} wins {self.win_rate()} in {played}.{verdict}>"

    def win_rate(self, index: int = 0) -> Estimate:
        """Return an agent's mean win reward, in which a truncated game counts 0.

        Args:
            index: 0 for the evaluated agent, 1 for the first opponent, and so on.

        Returns:
            The win rate as `value`, with the `low` and `high` ends of its 95% interval.
        """
        if self._is_method(index):
            return interquartile_win_rate(self.by_run)
        by_deal = self.by_deal[:, index]
        return anytime_mean(by_deal, 0.0, 1.0) if self.anytime else win_rate(by_deal)

    def gain_over(self, other: "Match") -> Estimate:
        """Return how much more often this match's evaluated agent won than another match's did.

        The difference is taken deal by deal, so luck that both shared cancels.

        Args:
            other: A match with the same seed, opponents and number of games.

        Returns:
            The difference of the win rates, with its 95% interval.

        Raises:
            TwelveError: If the two matches have different numbers of deals.
        """
        if self.by_run.shape[1] != other.by_run.shape[1]:
            raise TwelveError("a paired difference needs two matches with as many deals")
        return difference(self.by_run, other.by_run)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The difference from the agent given as `compare`, with a verdict. None without one."""
        if self.rival is None:
            return None
        names = (self.names[0], self.rival.names[0])
        return compare(self.by_run, self.rival.by_run, names, self.anytime)

    def to_json(self) -> dict[str, Any]:
        """Return the match as `twelve evaluate --json` prints it.

        Returns:
            A dict with the setup, the seed and the counts of games. Its `results` list has each
            agent's identity and figures. With `compare`, there is also a `comparison`, and with
            `review` a `review`.
        """
        report = {
            **self.setup.description,
            "seed": str(self.seed),  # Many JSON readers round numbers above 2^53.
            "games": self.games,
            "truncated": self.truncated,
            "shared_wins": self.shared_wins,
            "no_winner": self.no_winner,
            "mean_turns": self.mean_turns,
            "results": [self._summary(index).to_json() for index in range(len(self.names))],
        }
        if self.rival and self.comparison:
            report["comparison"] = self.rival._summary(0).to_json() | self.comparison.to_json()
        if self.review:
            report["review"] = self.review.to_json()
        return report

    def to_frame(self) -> "pd.DataFrame":
        """Return a data frame with a row for the evaluated agent, and one for any compared agent.

        Returns:
            A frame indexed by `agent`, with `win_rate`, `low`, `high` and the number of `seeds`.
            The compared agent's row also has the `difference` and the `verdict`.
        """
        import pandas as pd

        rows = []
        for match in self._with_rival():
            row = match._summary(0).to_json()
            row.pop("counts", None)  # Each count gets a column of its own instead.
            rows.append(row | match.counts[0] | {"seeds": len(match.runs)})
        if self.comparison:
            rows[-1] |= self.comparison.to_row()
        return pd.DataFrame(rows).set_index("agent")

    def runs_frame(self) -> "pd.DataFrame":
        """Return a data frame with a row for each run of the evaluated and the compared method.

        Returns:
            A frame with `method`, the run's name as `agent`, `identity`, `win_rate`, `low` and
            `high`.
        """
        import pandas as pd

        rows = []
        for match in self._with_rival():
            rows += [{"method": match.names[0], **run.to_json()} for run in match._run_summaries()]
        return pd.DataFrame(rows)

    def to_latex(self) -> str:
        """Return the result as a LaTeX `tabular`, which needs the package booktabs.

        Returns:
            A row for the evaluated agent with its seeds and win rate. With `compare`, there is a
            row for that agent too, and one for the difference.
        """
        return self._paper_table().to_latex()

    def to_markdown(self) -> str:
        """Return the table of `to_latex` as Markdown."""
        return self._paper_table().to_markdown()

    def _paper_table(self) -> Table:
        rows: list[tuple[object, ...]] = [
            (match.names[0], len(match.runs), match.win_rate()) for match in self._with_rival()
        ]
        if self.comparison:
            rows.append(("difference", None, self.comparison.difference))
        opponents = ", ".join(dict.fromkeys(self.names[1:]))
        headings = ["agent", "seeds", f"win rate against {opponents} [95%]"]
        return Table(headings, rows, note=str(self.setup))

    def _is_method(self, index: int) -> bool:
        return index == 0 and len(self.runs) > 1

    def _with_rival(self) -> list["Match"]:
        return [self] if self.rival is None else [self, self.rival]

    def _summary(self, index: int) -> _AgentSummary:
        return _AgentSummary(
            name=self.names[index],
            identity=self.identities[index],
            win_rate=self.win_rate(index),
            counts=self.counts[index],
            points=self._points(index),
            trained_at=self.trained_at[index],
            runs=self._run_summaries() if self._is_method(index) else (),
        )

    def _run_summaries(self) -> list[_AgentSummary]:
        return [
            _AgentSummary(name, identity, win_rate(by_deal))
            for (name, identity), by_deal in zip(self.runs, self.by_run, strict=True)
        ]

    def _points(self, index: int) -> _Points | None:
        if self.scores is None:
            return None
        places = np.flatnonzero(self.owners == index)
        best_of_others = []
        for place in places:
            others = np.delete(self.scores, place, axis=1)
            best_of_others.append(others.max(axis=1).mean())
        mean_score = float(self.scores[:, places].mean())
        return _Points(mean_score, mean_score - float(np.mean(best_of_others)))
