"""A scorecard is all that the benchmark reports about one agent. This file converts it to JSON.

benchmark.json has a list of them. A scenario is one test of the benchmark. The core scenarios use
the game's usual rules, and the optional transfer scenarios use other player counts or rules. The
suite "secrets" has scenarios for reading and hiding instead.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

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
        score: Its core score, or its reading score in the suite "secrets".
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
class Scorecard(ABC):
    """The results of one agent, or of one method with several training seeds, in any suite.

    Attributes:
        agent: Its name.
        identity: A digest of its code, weights and options.
        counts: What it counted in all its games, such as a chat model's calls.
        used_held_out: Whether any run trained against a reserved opponent, or None if unknown.
        scenarios: Its result in each scenario that it tried.
        runs: The result of each training seed. A single agent is one run.
        games: The number of games against each set of opponents.
        is_standard: Whether it played the suite's own number of games, on the suite's own seed.
    """

    agent: str
    identity: str
    counts: Counts
    used_held_out: bool | None
    scenarios: dict[str, ScenarioScore | CannotPlay]
    runs: list[RunScore]
    games: int
    is_standard: bool

    @property
    @abstractmethod
    def scores(self) -> dict[str, Estimate | None]:
        """Its score in each part of the suite, or None for a part that it has not played."""

    @abstractmethod
    def columns(self) -> dict[str, float]:
        """Return its figures for a table. The first is the one to rank by."""

    @abstractmethod
    def summary(self) -> list[str]:
        """Return its figures as lines of text."""

    @abstractmethod
    def _figures_json(self) -> dict[str, Any]:
        """Return the JSON of the fields that a subclass adds."""

    @classmethod
    @abstractmethod
    def _figures_from(cls, document: dict[str, Any]) -> dict[str, Any]:
        """Read the fields that a subclass adds."""

    def to_json(self) -> dict[str, Any]:
        """Return its entry in the `results` of benchmark.json."""
        document = {"agent": self.agent, "identity": self.identity, **self._figures_json()}
        if self.counts:
            document["counts"] = self.counts
        return document | {
            "used_held_out": self.used_held_out,
            "scenarios": {name: _scenario_json(result) for name, result in self.scenarios.items()},
            "seeds": [run._asdict() for run in self.runs],
            "games": self.games,
            "is_standard": self.is_standard,
        }

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        """Read an entry in the `results` of benchmark.json."""
        scenarios = document["scenarios"]
        return cls(
            agent=document["agent"],
            identity=document["identity"],
            counts=document.get("counts", {}),
            used_held_out=document["used_held_out"],
            scenarios={name: _scenario_result(result) for name, result in scenarios.items()},
            runs=[_run_score(run) for run in document["seeds"]],
            games=document["games"],
            is_standard=document["is_standard"],
            **cls._figures_from(document),
        )


@dataclass(frozen=True)
class GeneralScorecard(Scorecard):
    """The results in a game's general suite.

    Attributes:
        score: The mean over the core scenarios.
        worst_case: Its lowest score among the core scenarios.
        transfer: The mean over the transfer scenarios, if it played them all.
        effect_on_field: In Brothers, how much the opponents' win rate rises when it replaces one of
            them. It is not scored.
        truncated_in_self_play: In Brothers, the share of games among its copies that hit the turn
            limit. It is not scored.
    """

    score: Estimate
    worst_case: WorstCase
    transfer: Estimate | None
    effect_on_field: Estimate | None
    truncated_in_self_play: Estimate | None

    @property
    def scores(self) -> dict[str, Estimate | None]:
        return {"core": self.score, "transfer": self.transfer}

    def columns(self) -> dict[str, float]:
        value, low, high = self.score
        return {"score": value, "low": low, "high": high, "worst_case": self.worst_case.score.value}

    def summary(self) -> list[str]:
        lines = [
            f"{self.agent}: core score {self.score}",
            f"worst case: {self.worst_case.scenario}, {self.worst_case.score} (this interval "
            "differs from the scenario's own, because another scenario may really be the worst)",
        ]
        optional_figures = {
            "transfer score": self.transfer,
            "what it adds to its field's win rate (not scored)": self.effect_on_field,
            "share of its self-play that is truncated (not scored)": self.truncated_in_self_play,
        }
        lines += [f"{label}: {figure}" for label, figure in optional_figures.items() if figure]
        return lines

    def _figures_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "score": self.score.value,
            "low": self.score.low,
            "high": self.score.high,
            "worst_case": {"scenario": self.worst_case.scenario, **self.worst_case.score._asdict()},
            "transfer": self.transfer._asdict() if self.transfer else None,
        }
        if self.effect_on_field:
            document["effect_on_field"] = self.effect_on_field._asdict()
        if self.truncated_in_self_play:
            document["truncated_in_self_play"] = self.truncated_in_self_play._asdict()
        return document

    @classmethod
    def _figures_from(cls, document: dict[str, Any]) -> dict[str, Any]:
        worst = document["worst_case"]
        return {
            "score": Estimate(document["score"], document["low"], document["high"]),
            "worst_case": WorstCase(worst["scenario"], _estimate(worst)),
            **_optional_estimates(
                document, "transfer", "effect_on_field", "truncated_in_self_play"
            ),
        }


@dataclass(frozen=True)
class SecretsScorecard(Scorecard):
    """The results in the suite "secrets". Both kinds of bits are gains over a uniform deal.

    Attributes:
        reading: The mean score over the reading scenarios.
        hiding: The score against hunters that were fitted to it, if it played enough games.
        bits_inferred: How much its beliefs tell of an opponent's Favorites, if it gives any.
        bits_leaked: How much those hunters read of its own Favorites.
    """

    reading: Estimate
    hiding: Estimate | None
    bits_inferred: Estimate | None
    bits_leaked: Estimate | None

    @property
    def scores(self) -> dict[str, Estimate | None]:
        return {"reading": self.reading, "hiding": self.hiding}

    @property
    def _bits(self) -> dict[str, Estimate | None]:
        return {"bits_inferred": self.bits_inferred, "bits_leaked": self.bits_leaked}

    def columns(self) -> dict[str, float]:
        columns: dict[str, float] = {}
        for part, score in self.scores.items():
            value, low, high = score or (np.nan, np.nan, np.nan)
            columns |= {part: value, f"{part}_low": low, f"{part}_high": high}
        return columns | {name: bits.value if bits else np.nan for name, bits in self._bits.items()}

    def summary(self) -> list[str]:
        too_few = "none, since it played too few games for a hunter to learn to read it"
        lines = [
            f"{self.agent}: reading score {self.reading}",
            f"hiding score: {self.hiding or too_few}",
            f"bits inferred (not scored): {self.bits_inferred or 'none, since it gave no beliefs'}",
        ]
        if self.bits_leaked:
            lines.append(f"bits leaked (not scored): {self.bits_leaked}")
        return lines

    def _figures_json(self) -> dict[str, Any]:
        figures = self.scores | self._bits
        return {name: figure._asdict() if figure else None for name, figure in figures.items()}

    @classmethod
    def _figures_from(cls, document: dict[str, Any]) -> dict[str, Any]:
        return _optional_estimates(document, "reading", "hiding", "bits_inferred", "bits_leaked")


def _optional_estimates(document: dict[str, Any], *keys: str) -> dict[str, Estimate | None]:
    return {key: _estimate(document[key]) if document.get(key) else None for key in keys}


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
