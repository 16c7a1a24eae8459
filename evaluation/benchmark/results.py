"""Computes an agent's scorecard from the games that it has played on the benchmark.

A suite is one game's benchmark, and a scenario is one test in it. The core scenarios use the usual
rules, and the transfer scenarios use other player counts or rules. A run is one training seed.
A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from twelve.agents.identity import digest
from twelve.agents.notes import Counts
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.scorecards import CannotPlay, RunScore, ScenarioScore, Scorecard
from twelve.evaluation.benchmark.scores import MeanScore, win_rate_of_runs, worst_case
from twelve.evaluation.benchmark.suite import Suite
from twelve.evaluation.provenance import Provenance, provenance_of
from twelve.evaluation.statistics.intervals import Estimate

BUDGET = 10_000_000  # The training decisions that the "10M" track allows.
_BUDGET_TOLERANCE = 1.01  # A run finishes its last rollout, and so ends a little past its steps.


@dataclass(frozen=True)
class AgentResult:
    """The games of one agent, or of one method's runs.

    Attributes:
        suite: The suite that it played.
        name: What the results call it.
        runs: The agent of each training seed.
        wins: For each scenario that it played, the mean win rewards. Shape (runs, deals).
        counts: What it counted in all its games, such as a chat model's calls.
        cannot_play: For each other scenario that it tried, why it failed.
        effect_on_field: As in `Scorecard`.
        truncated_in_self_play: As in `Scorecard`.
    """

    suite: Suite
    name: str
    runs: list[AgentSpec]
    wins: dict[str, Array]
    counts: Counts
    cannot_play: dict[str, str] = field(default_factory=dict)
    effect_on_field: Estimate | None = None
    truncated_in_self_play: Estimate | None = None

    @property
    def core_score(self) -> MeanScore:
        """The mean over the core scenarios."""
        return MeanScore.of(self.suite.core, self.wins)

    def scorecard(self, games: int, seed: int, held_out: Collection[str]) -> Scorecard:
        """Return all its figures.

        Args:
            games: How many games it played against each set of opponents.
            seed: The seed of the deals.
            held_out: The names and identities of the opponents that are reserved for testing.
        """
        identities = [run.identity for run in self.runs]
        runs = self._run_scores(held_out)
        return Scorecard(
            agent=self.name,
            identity=digest(*identities) if len(identities) > 1 else identities[0],
            score=self.core_score.estimate(),
            counts=self.counts,
            worst_case=worst_case({name: self._score_in(name) for name in self.suite.core}),
            transfer=self._transfer_score(),
            used_held_out=_any_of([run.used_held_out for run in runs]),
            scenarios=self._scenario_results(),
            runs=runs,
            effect_on_field=self.effect_on_field,
            truncated_in_self_play=self.truncated_in_self_play,
            games=games,
            is_standard=games == self.suite.games and seed == self.suite.seed,
        )

    def _score_in(self, scenario: str) -> Estimate:
        return MeanScore.of({scenario: self.suite.scenarios[scenario]}, self.wins).estimate()

    def _transfer_score(self) -> Estimate | None:
        if all(name in self.wins for name in self.suite.transfer):
            return MeanScore.of(self.suite.transfer, self.wins).estimate()
        return None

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
        scores = self.core_score.by_run()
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
