"""Computes an agent's scorecard from the games that it has played on the benchmark.

A suite is one game's benchmark, and a scenario is one test in it. The core scenarios use the usual
rules, and the transfer scenarios use other player counts or rules. The suite "secrets" has
scenarios for reading and hiding instead. A run is one training seed.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from twelve.agents.identity import digest
from twelve.agents.notes import Counts
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.scorecards import (
    CannotPlay,
    GeneralScorecard,
    RunScore,
    ScenarioScore,
    Scorecard,
    SecretsScorecard,
)
from twelve.evaluation.benchmark.scores import MeanScore, win_rate_of_runs, worst_case
from twelve.evaluation.benchmark.suite import Suite
from twelve.evaluation.provenance import Provenance, provenance_of
from twelve.evaluation.statistics.intervals import Estimate

BUDGET = 10_000_000  # The training decisions that the "10M" track allows.
_BUDGET_TOLERANCE = 1.01  # A run finishes its last rollout, and so ends a little past its steps.


@dataclass(frozen=True)
class AgentResult(ABC):
    """The games of one agent, or of one method's runs.

    Attributes:
        suite: The suite that it played.
        name: What the results call it.
        runs: The agent of each training seed.
        wins: For each scenario that it played, the mean win rewards. Shape (runs, deals).
        counts: What it counted in all its games, such as a chat model's calls.
        cannot_play: For each other scenario that it tried, why it failed.
    """

    suite: Suite
    name: str
    runs: list[AgentSpec]
    wins: dict[str, Array]
    counts: Counts
    cannot_play: dict[str, str] = field(default_factory=dict)

    @abstractmethod
    def scorecard(self, games: int, seed: int, held_out: Collection[str]) -> Scorecard:
        """Return all its figures.

        Args:
            games: How many games it played against each set of opponents.
            seed: The seed of the deals.
            held_out: The names and identities of the opponents that are reserved for testing.
        """

    @abstractmethod
    def comparisons(self, other: "AgentResult") -> list[dict[str, Any]]:
        """Compare it with another agent deal by deal, and return the entries for benchmark.json."""

    def _mean_score(self, part: str) -> MeanScore:
        return MeanScore.of(self.suite.parts[part], self.wins)

    def _has_played(self, part: str) -> bool:
        return all(name in self.wins for name in self.suite.parts[part])

    def _score_if_played(self, part: str) -> Estimate | None:
        return self._mean_score(part).estimate() if self._has_played(part) else None

    def _comparison(self, other: "AgentResult", part: str, measure: str) -> dict[str, Any]:
        names = (self.name, other.name)
        comparison = self._mean_score(part).compare_with(other._mean_score(part), names, measure)
        return {"first": self.name, "second": other.name} | comparison.to_json()

    def _common_fields(self, games: int, seed: int, held_out: Collection[str]) -> dict[str, Any]:
        """Return the fields that every kind of `Scorecard` has."""
        identities = [run.identity for run in self.runs]
        runs = self._run_scores(held_out)
        return {
            "agent": self.name,
            "identity": digest(*identities) if len(identities) > 1 else identities[0],
            "counts": self.counts,
            "used_held_out": _any_of([run.used_held_out for run in runs]),
            "scenarios": self._scenario_results(),
            "runs": runs,
            "games": games,
            "is_standard": games == self.suite.games and seed == self.suite.seed,
        }

    def _score_in(self, scenario: str) -> Estimate:
        return MeanScore.of({scenario: self.suite.scenarios[scenario]}, self.wins).estimate()

    def _scenario_results(self) -> dict[str, ScenarioScore | CannotPlay]:
        results: dict[str, ScenarioScore | CannotPlay] = {}
        for name in self.suite.scenarios:
            if name in self.cannot_play:
                results[name] = CannotPlay(self.cannot_play[name])
            elif name in self.wins:
                win_rate = win_rate_of_runs(self.wins[name])
                results[name] = ScenarioScore(self._score_in(name), win_rate)
        return results

    def _run_scores(self, held_out: Collection[str]) -> list[RunScore]:
        first_part = next(iter(self.suite.parts))
        scores = self._mean_score(first_part).by_run()
        run_scores = []
        for index, run in enumerate(self.runs):
            provenance = provenance_of(run.agent)
            run_score = RunScore(
                agent=run.name,
                identity=run.identity,
                score=scores[index],
                win_rates={name: float(wins[index].mean()) for name, wins in self.wins.items()},
                decisions=provenance.decisions,
                track=_track(run, provenance),
                used_held_out=provenance.has_met(held_out),
                curve=[list(point) for point in provenance.curve],
                used_simulator=provenance.used_simulator,
            )
            run_scores.append(run_score)
        return run_scores


@dataclass(frozen=True)
class GeneralResult(AgentResult):
    """The games in a general suite. Its own fields are as in `GeneralScorecard`."""

    effect_on_field: Estimate | None = None
    truncated_in_self_play: Estimate | None = None

    def scorecard(self, games: int, seed: int, held_out: Collection[str]) -> GeneralScorecard:
        core_scores = {name: self._score_in(name) for name in self.suite.parts["core"]}
        return GeneralScorecard(
            **self._common_fields(games, seed, held_out),
            score=self._mean_score("core").estimate(),
            worst_case=worst_case(core_scores),
            transfer=self._score_if_played("transfer"),
            effect_on_field=self.effect_on_field,
            truncated_in_self_play=self.truncated_in_self_play,
        )

    def comparisons(self, other: AgentResult) -> list[dict[str, Any]]:
        return [self._comparison(other, "core", measure="score")]


@dataclass(frozen=True)
class SecretsResult(AgentResult):
    """The games in the suite "secrets". Its own fields are as in `SecretsScorecard`."""

    bits_inferred: Estimate | None = None
    bits_leaked: Estimate | None = None

    def scorecard(self, games: int, seed: int, held_out: Collection[str]) -> SecretsScorecard:
        return SecretsScorecard(
            **self._common_fields(games, seed, held_out),
            reading=self._mean_score("reading").estimate(),
            hiding=self._score_if_played("hiding"),
            bits_inferred=self.bits_inferred,
            bits_leaked=self.bits_leaked,
        )

    def comparisons(self, other: AgentResult) -> list[dict[str, Any]]:
        return [
            {"part": part} | self._comparison(other, part, measure=f"{part} score")
            for part in self.suite.parts
            if self._has_played(part)
        ]


def _track(run: AgentSpec, provenance: Provenance) -> str | None:
    """Return "10M" for training from scratch within the budget, else "open", or None if unknown.

    A policy that was trained under the option `sees`, which shows a seat more or less than the
    rules do, is on the open track.
    """
    if provenance.from_scratch is None:
        return None
    trained_on = getattr(run.agent, "trained_on", None)
    if isinstance(trained_on, Setup) and "sees" in trained_on.changes:
        return "open"
    decisions = provenance.run_decisions
    is_in_budget = decisions is not None and decisions <= BUDGET * _BUDGET_TOLERANCE
    return "10M" if provenance.from_scratch and is_in_budget else "open"


def _any_of(answers: list[bool | None]) -> bool | None:
    """Return True if any answer is, and otherwise None if any is unknown."""
    if any(answers):
        return True
    return None if None in answers else False
