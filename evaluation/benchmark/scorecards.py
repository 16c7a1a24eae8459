"""A scorecard is all that the benchmark reports about one agent. This file converts it to JSON.

benchmark.json has a list of them. A scenario is one test of the benchmark. The core scenarios use
the game's usual rules, and the optional transfer scenarios use other player counts or rules.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from twelve.agents.notes import Counts
from twelve.evaluation.benchmark.scores import WorstCase
from twelve.evaluation.statistics.intervals import Estimate


class ScenarioScore(NamedTuple):
    """An agent's result in a scenario that it played."""

    score: Estimate
    win_rate: Estimate


class CannotPlay(NamedTuple):
    """The error with which an agent failed in a transfer scenario."""

    reason: str


class RunScore(NamedTuple):
    """The result of one training seed. The fields are also its JSON keys, and None is unknown.

    Attributes:
        agent: The run's name.
        identity: A digest of its code, weights and options.
        score: Its core score.
        win_rates: Its win rate in each scenario.
        decisions: How many decisions it has learned from.
        track: "10M" if it learned from scratch within 10 million decisions, and otherwise "open".
        used_held_out: Whether it trained against an opponent that is reserved for testing.
        curve: Pairs of a training step and its win rate against `greedy` at that step.
        used_simulator: Whether its training run tried out moves in copies of a game.
    """

    agent: str
    identity: str
    score: float
    win_rates: dict[str, float]
    decisions: int | None
    track: str | None
    used_held_out: bool | None
    curve: list[list[Any]]
    used_simulator: bool | None


@dataclass(frozen=True)
class Scorecard:
    """The results of one agent, or of one method with several training seeds.

    Attributes:
        agent: Its name.
        identity: A digest of its code, weights and options.
        score: The mean over the core scenarios.
        counts: What it counted in all its games, such as a chat model's calls.
        worst_case: Its lowest score among the core scenarios.
        transfer: The mean over the transfer scenarios, if it played them all.
        used_held_out: Whether any run trained against a reserved opponent, or None if unknown.
        scenarios: Its result in each scenario that it tried.
        runs: The result of each training seed. A single agent is one run.
        effect_on_field: In Brothers, how much the opponents' win rate rises when it replaces one of
            them. It is not scored.
        truncated_in_self_play: In Brothers, the share of games among its copies that hit the turn
            limit. It is not scored.
        games: The number of games against each set of opponents.
        is_standard: Whether it played the suite's own number of games, on the suite's own seed.
    """

    agent: str
    identity: str
    score: Estimate
    counts: Counts
    worst_case: WorstCase
    transfer: Estimate | None
    used_held_out: bool | None
    scenarios: dict[str, ScenarioScore | CannotPlay]
    runs: list[RunScore]
    effect_on_field: Estimate | None
    truncated_in_self_play: Estimate | None
    games: int
    is_standard: bool

    def to_json(self) -> dict[str, Any]:
        """Return its entry in the `results` of benchmark.json."""
        document: dict[str, Any] = {
            "agent": self.agent,
            "identity": self.identity,
            "score": self.score.value,
            "low": self.score.low,
            "high": self.score.high,
        }
        if self.counts:
            document["counts"] = self.counts
        document |= {
            "worst_case": {"scenario": self.worst_case.scenario, **self.worst_case.score._asdict()},
            "transfer": self.transfer._asdict() if self.transfer else None,
            "used_held_out": self.used_held_out,
            "scenarios": {name: _scenario_json(result) for name, result in self.scenarios.items()},
            "seeds": [run._asdict() for run in self.runs],
        }
        if self.effect_on_field:
            document["effect_on_field"] = self.effect_on_field._asdict()
        if self.truncated_in_self_play:
            document["truncated_in_self_play"] = self.truncated_in_self_play._asdict()
        return document | {"games": self.games, "is_standard": self.is_standard}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Scorecard":
        """Read an entry in the `results` of benchmark.json."""

        def optional_estimate(key: str) -> Estimate | None:
            return _estimate(document[key]) if document.get(key) else None

        worst = document["worst_case"]
        scenarios = document["scenarios"]
        return cls(
            agent=document["agent"],
            identity=document["identity"],
            score=Estimate(document["score"], document["low"], document["high"]),
            counts=document.get("counts", {}),
            worst_case=WorstCase(worst["scenario"], _estimate(worst)),
            transfer=optional_estimate("transfer"),
            used_held_out=document["used_held_out"],
            scenarios={name: _scenario_result(result) for name, result in scenarios.items()},
            runs=[_run_score(run) for run in document["seeds"]],
            effect_on_field=optional_estimate("effect_on_field"),
            truncated_in_self_play=optional_estimate("truncated_in_self_play"),
            games=document["games"],
            is_standard=document["is_standard"],
        )


def _scenario_json(result: ScenarioScore | CannotPlay) -> dict[str, Any]:
    if isinstance(result, CannotPlay):
        return {"cannot_play": result.reason}
    return {"score": result.score._asdict(), "win_rate": result.win_rate._asdict()}


def _scenario_result(document: dict[str, Any]) -> ScenarioScore | CannotPlay:
    if "cannot_play" in document:
        return CannotPlay(document["cannot_play"])
    return ScenarioScore(_estimate(document["score"]), _estimate(document["win_rate"]))


def _run_score(document: dict[str, Any]) -> RunScore:
    # Some files have no curve for an untrained agent, and some do not say how an agent trained.
    document = {"curve": [], "used_simulator": None, **document}
    return RunScore(**{field: document[field] for field in RunScore._fields})


def _estimate(document: dict[str, Any]) -> Estimate:
    return Estimate(document["value"], document["low"], document["high"])
