"""One agent's results on a suite, and their JSON."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from twelve.agents.identity import digest
from twelve.agents.notes import Counts
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.evaluation.benchmark.scores import Scored, rate_of, worst_case
from twelve.evaluation.benchmark.suite import Suite
from twelve.evaluation.provenance import Provenance, provenance_of
from twelve.evaluation.statistics.intervals import Estimate

BUDGET = 10_000_000  # The decisions that the 10M track allows.
_LAST_ROLLOUT = 1.01  # A run ends with a whole rollout, a little past its steps.


@dataclass(frozen=True)
class AgentResult:
    """The games of one agent, or of one method's runs.

    Attributes:
        suite: The suite that it played.
        name: What the results call it.
        runs: The agent of each training seed.
        wins: For each scenario, the mean win reward by run and deal.
        cannot_play: For each other scenario that it tried, why it failed.
        counts: What it counted in all its games, such as a chat model's calls.
        unscored: Further figures by their key in the JSON, which enter no score.
    """

    suite: Suite
    name: str
    runs: list[AgentSpec]
    wins: dict[str, Array]
    cannot_play: dict[str, str] = field(default_factory=dict)
    counts: Counts = field(default_factory=dict)
    unscored: dict[str, Estimate] = field(default_factory=dict)

    @property
    def core(self) -> Scored:
        return Scored.of(self.suite.core, self.wins)

    @property
    def transfer_score(self) -> Estimate | None:
        """The mean over the transfer scenarios, if it played them all."""
        if not self.suite.transfer.keys() <= self.wins.keys():
            return None
        return Scored.of(self.suite.transfer, self.wins).score()

    def scenario_score(self, name: str) -> Estimate:
        return Scored.of({name: self.suite.scenarios[name]}, self.wins).score()

    def to_json(self, held_out: Collection[str]) -> dict[str, Any]:
        """Return its part of benchmark.json. `held_out` has names and identities."""
        runs = [self._run_json(index, held_out) for index in range(len(self.runs))]
        identities = [spec.identity for spec in self.runs]
        score = self.core.score()
        transfer = self.transfer_score
        return {
            "agent": self.name,
            "identity": digest(*identities) if len(identities) > 1 else identities[0],
            "score": score.value,
            "low": score.low,
            "high": score.high,
            **({"counts": self.counts} if self.counts else {}),
            "worst_case": worst_case({name: self.scenario_score(name) for name in self.suite.core}),
            "transfer": transfer and transfer._asdict(),
            "used_held_out": _any_of([run["used_held_out"] for run in runs]),
            "scenarios": {
                name: self._scenario_json(name)
                for name in self.suite.scenarios
                if name in self.wins or name in self.cannot_play
            },
            "seeds": runs,
            **{key: estimate._asdict() for key, estimate in self.unscored.items()},
        }

    def _scenario_json(self, name: str) -> dict[str, Any]:
        if name in self.cannot_play:
            return {"cannot_play": self.cannot_play[name]}
        return {
            "score": self.scenario_score(name)._asdict(),
            "win_rate": rate_of(self.wins[name])._asdict(),
        }

    def _run_json(self, index: int, held_out: Collection[str]) -> dict[str, Any]:
        spec = self.runs[index]
        provenance = provenance_of(spec.agent)
        return {
            "agent": spec.name,
            "identity": spec.identity,
            "score": self.core.by_run()[index],
            "win_rates": {name: float(wins[index].mean()) for name, wins in self.wins.items()},
            "decisions": provenance.decisions,
            "track": _track(provenance),
            "used_held_out": provenance.has_met(held_out),
            "curve": [list(point) for point in provenance.curve],
        }


def _track(provenance: Provenance) -> str | None:
    if provenance.from_scratch is None:
        return None
    decisions = provenance.run_decisions
    is_in_budget = decisions is not None and decisions <= BUDGET * _LAST_ROLLOUT
    return "10M" if provenance.from_scratch and is_in_budget else "open"


def _any_of(answers: list[bool | None]) -> bool | None:
    """Return True if any answer is, and otherwise None if any is unknown."""
    if any(answers):
        return True
    return None if None in answers else False
