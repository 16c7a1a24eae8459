"""A benchmark's results, among the reference results."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twelve.agents.notes import counts_in_words
from twelve.evaluation.benchmark.suite import FOLDER, suite_of
from twelve.evaluation.statistics.intervals import Estimate
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import read_json, user_path
from twelve.support.folders import manifest_name

FORMAT_VERSION = 1
REFERENCES = FOLDER / "references"


class Benchmark:
    """What `run_benchmark` returns. An `agent` is a name, or its place among those given."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._document, self.suite = document, suite_of(document["game"])
        self.results: list[dict[str, Any]] = document["results"]
        """Each agent's part of the JSON."""

    @classmethod
    def load(cls, path: str | Path) -> "Benchmark":
        """From a results folder, or from the JSON file that somebody has published."""
        file = user_path(path)
        file = file / manifest_name("benchmark") if file.is_dir() else file
        document = read_json(file, "twelve-benchmark", FORMAT_VERSION)
        if "results" not in document:
            raise TwelveError(f"the benchmark in {path} is unfinished; run it again to resume")
        found = cls(document)
        if document["suite"] != found.suite.name:
            raise TwelveError(
                f"{path} has scores on {document['suite']}, which cannot be shown among this "
                f"version's references on {found.suite.name}; upgrade Twelve"
            )
        return found

    @classmethod
    def of_references(cls, game: str) -> "Benchmark":
        """With no agent of its own."""
        return cls({"game": game, "results": [], "comparisons": []})

    @cached_property
    def references(self) -> list[dict[str, Any]]:
        """The results that come with the package, in the same form."""
        files = sorted(REFERENCES.glob(f"{self.suite.game}-*.json"))
        return [result for file in files for result in Benchmark.load(file).results]

    def to_json(self) -> dict[str, Any]:
        """All that the folder's benchmark.json says, but for the libraries' versions."""
        return self._document

    def _result(self, agent: int | str) -> dict[str, Any]:
        found: dict[int | str, Any] = {each["agent"]: each for each in self.results}
        found |= dict(enumerate(self.results))
        if agent not in found:
            raise unknown("agent", agent, found)
        return dict(found[agent])

    def score(self, agent: int | str = 0) -> Estimate:
        """The mean over the core scenarios, with its 95% interval."""
        result = self._result(agent)
        return Estimate(result["score"], result["low"], result["high"])

    def scenarios(self, agent: int | str = 0) -> pd.DataFrame:
        """Each scenario's score and win rate, or why the agent cannot play it."""
        described, rows = self.suite.core | self.suite.transfer, {}
        for name, result in self._result(agent)["scenarios"].items():
            figures = [
                each for key in ("score", "win_rate") for each in result.get(key, {}).values()
            ]
            rows[name] = [
                *(figures or [np.nan] * 6),
                result.get("cannot_play"),
                described[name].tests,
            ]
        columns = ["score", "low", "high", "win_rate", "win_rate_low", "win_rate_high"]
        return pd.DataFrame.from_dict(
            rows, orient="index", columns=[*columns, "cannot_play", "tests"]
        )

    def table(self) -> pd.DataFrame:
        """A row for each agent and each reference, with the best score first."""
        rows = [
            {
                **{key: result[key] for key in ("agent", "score", "low", "high")},
                "worst_case": result["worst_case"]["value"],
                "seeds": len(result["seeds"]),
                "track": _track(result),
                "games": result["games"],
                "used_held_out": result["used_held_out"],
                "is_reference": index >= len(self.results),
            }
            for index, result in enumerate([*self.results, *self.references])
        ]
        return (
            pd.DataFrame(rows)
            .set_index("agent")
            .sort_values("score", ascending=False, kind="stable")
        )

    def curves(self) -> pd.DataFrame:
        """Each run's win rate against `greedy` as it learned, for `plots.learning_curve`."""
        rows = [
            (result["agent"], f"{index}", seed, step, rate)
            for index, result in enumerate([*self.results, *self.references])
            for seed, run in enumerate(result["seeds"])
            for step, rate in run.get("curve", ())
        ]
        return pd.DataFrame(rows, columns=["run", "config", "seed", "step", "win_rate"])

    def comparisons(self) -> pd.DataFrame:
        """For each pair of agents, the paired difference of their scores, and the verdict."""
        return pd.json_normalize(self._document["comparisons"])

    def __str__(self) -> str:
        table = self.table()
        marks = np.where(table["is_reference"], "  ", "> ")
        among = table.set_axis(marks + table.index.to_numpy(str)).drop(
            columns=["is_reference", "used_held_out"]
        )
        sections = [
            f"{self.suite.name}: random scores 0 and champion-v2 scores 1, with 95% intervals",
            *(self._section(index, result) for index, result in enumerate(self.results)),
            "\n".join(each["verdict"] for each in self._document["comparisons"]),
            "Among the references:\n" + among.to_string(float_format="{:.3f}".format),
        ]
        return "\n\n".join(filter(None, sections))

    def _section(self, index: int, result: dict[str, Any]) -> str:
        table, worst = self.scenarios(index), dict(result["worst_case"])
        lines = [
            f"{result['agent']}: core score {self.score(index)}",
            *(
                [f"in all its games: {counts_in_words(result['counts'])}"]
                if "counts" in result
                else []
            ),
            f"worst case: {worst.pop('scenario')}, {Estimate(**worst)} (this interval differs from "
            "the scenario's own, because another scenario may really be the worst)",
            *(
                f"{label}: {Estimate(**result[key])}"
                for key, label in _FIGURES.items()
                if result.get(key)
            ),
            table.dropna(subset="score")
            .drop(columns=["cannot_play", "tests"])
            .to_string(float_format="{:.3f}".format),
            *(
                f"It cannot play {name}: {why}"
                for name, why in table["cannot_play"].dropna().items()
            ),
        ]
        if result["games"] < self.suite.games:
            lines.append(
                f"It played {result['games']} of {self.suite.games} games against each field."
            )
        if self._document["seed"] != str(self.suite.seed):
            lines.append("These are not the suite's own deals.")
        if result["used_held_out"]:
            lines.append(
                "It trained against a held-out opponent, so its score breaks the protocol."
            )
        return "\n".join(lines)


_FIGURES = {
    "transfer": "transfer score",
    "effect_on_field": "what it adds to its field's win rate (not scored)",
    "truncated_in_self_play": "share of its self-play that is truncated (not scored)",
}


def _track(result: dict[str, Any]) -> str:
    tracks = {run["track"] for run in result["seeds"]}
    return "10M" if tracks == {"10M"} else "open" if "open" in tracks else "-"
