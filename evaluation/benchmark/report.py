"""`Benchmark`, which shows agents' benchmark results beside those that come with the package.

A suite is one game's benchmark, and a scenario is one test in it. A scenario's score is a win rate
that is scaled so that `random` has 0 and `champion-v2` has 1.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twelve.agents.notes import counts_in_words
from twelve.evaluation.benchmark.scorecards import CannotPlay, Scorecard
from twelve.evaluation.benchmark.suite import FOLDER, suite_of
from twelve.evaluation.statistics.intervals import Estimate
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import read_json, user_path
from twelve.support.folders import manifest_name

FORMAT = "twelve-benchmark"
FORMAT_VERSION = 1
REFERENCES = FOLDER / "references"
_FIGURE_COLUMNS = ["score", "low", "high", "win_rate", "win_rate_low", "win_rate_high"]


class Benchmark:
    """The results of `twelve.run_benchmark`. Printing it gives the whole report.

    The references are results that come with the package, such as those of the built-in agents.

    Attributes:
        suite: The game's frozen scenarios, with its `name`, `core` and `transfer`.
        results: Each scored agent's entry in benchmark.json, as a dict.

    Example:
        >>> result = twelve.Benchmark.load("results/mine")
        >>> print(result.score(), result.table())
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self.suite = suite_of(document["game"])
        self.results: list[dict[str, Any]] = document["results"]

    @classmethod
    def load(cls, path: str | Path) -> "Benchmark":
        """Read stored or published results.

        Args:
            path: A benchmark.json, or the folder that holds one.

        Returns:
            The results.

        Raises:
            TwelveError: If the file is missing, unfinished or for another version of the suite.
        """
        file = user_path(path)
        if file.is_dir():
            file /= manifest_name("benchmark")
        document = read_json(file, FORMAT, FORMAT_VERSION)
        if "results" not in document:
            raise TwelveError(f"the benchmark in {path} is unfinished; run it again to resume")
        benchmark = cls(document)
        if document["suite"] != benchmark.suite.name:
            raise TwelveError(
                f"{path} has scores on {document['suite']}, which cannot be shown among this "
                f"version's references on {benchmark.suite.name}; upgrade Twelve"
            )
        return benchmark

    @classmethod
    def of_references(cls, game: str) -> "Benchmark":
        """Return a benchmark that has only the references, without playing any games.

        Args:
            game: "labors" or "brothers".
        """
        return cls({"game": game, "results": [], "comparisons": []})

    @cached_property
    def references(self) -> list[dict[str, Any]]:
        """The results that come with the package, in the same form as `results`."""
        files = sorted(REFERENCES.glob(f"{self.suite.game}-*.json"))
        return [result for file in files for result in Benchmark.load(file).results]

    @cached_property
    def _scorecards(self) -> list[Scorecard]:
        return [Scorecard.from_json(result) for result in self.results]

    @cached_property
    def _scorecards_with_references(self) -> list[Scorecard]:
        return [*self._scorecards, *map(Scorecard.from_json, self.references)]

    def _scorecard(self, agent: int | str) -> Scorecard:
        by_key: dict[int | str, Scorecard] = {card.agent: card for card in self._scorecards}
        by_key.update(enumerate(self._scorecards))
        if agent not in by_key:
            raise unknown("agent", agent, by_key)
        return by_key[agent]

    def to_json(self) -> dict[str, Any]:
        """Return the content of benchmark.json. Only a loaded one has the libraries' versions."""
        return self._document

    def score(self, agent: int | str = 0) -> Estimate:
        """Return an agent's core score, which is its mean over the core scenarios.

        Args:
            agent: The agent's name, or its index among those that were scored.

        Returns:
            The score as `value`, with the `low` and `high` ends of its 95% interval.

        Raises:
            TwelveError: If no such agent was scored.
        """
        return self._scorecard(agent).score

    def scenarios(self, agent: int | str = 0) -> pd.DataFrame:
        """Return an agent's result in each scenario.

        Args:
            agent: The agent's name, or its index among those that were scored.

        Returns:
            A row for each scenario, with `score` and `win_rate` and their intervals. `cannot_play`
            has the error if the agent failed there, and `tests` says what the scenario is for.

        Raises:
            TwelveError: If no such agent was scored.
        """
        rows = {}
        for name, result in self._scorecard(agent).scenarios.items():
            purpose = self.suite.scenarios[name].tests
            if isinstance(result, CannotPlay):
                no_figures = [np.nan] * len(_FIGURE_COLUMNS)
                rows[name] = [*no_figures, result.reason, purpose]
            else:
                rows[name] = [*result.score, *result.win_rate, None, purpose]
        columns = [*_FIGURE_COLUMNS, "cannot_play", "tests"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns)

    def table(self) -> pd.DataFrame:
        """Rank the scored agents among the references.

        Returns:
            A row for each, with the best first. The columns are the core `score` with `low` and
            `high`, `worst_case`, `seeds`, `track`, `games`, `used_held_out` and `is_reference`.
        """
        rows = [
            {
                "agent": card.agent,
                "score": card.score.value,
                "low": card.score.low,
                "high": card.score.high,
                "worst_case": card.worst_case.score.value,
                "seeds": len(card.runs),
                "track": _track(card),
                "games": card.games,
                "used_held_out": card.used_held_out,
                "is_reference": index >= len(self.results),
            }
            for index, card in enumerate(self._scorecards_with_references)
        ]
        table = pd.DataFrame(rows).set_index("agent")
        return table.sort_values("score", ascending=False, kind="stable")

    def curves(self) -> pd.DataFrame:
        """Return how the scored agents and the references learned, for `plots.learning_curve`.

        Returns:
            A row for each evaluation in each training run, with its `step` and its `win_rate`
            against `greedy`. `run` is the agent's name. `config` numbers the agents, and `seed`
            each one's runs.
        """
        rows = []
        for index, card in enumerate(self._scorecards_with_references):
            for seed, run in enumerate(card.runs):
                rows += [(card.agent, str(index), seed, step, rate) for step, rate in run.curve]
        return pd.DataFrame(rows, columns=["run", "config", "seed", "step", "win_rate"])

    def comparisons(self) -> pd.DataFrame:
        """Compare the core scores of each pair of scored agents, deal by deal.

        Returns:
            A row for each pair, with `first`, `second`, `difference.value`, `difference.low`,
            `difference.high`, `decided` and a `verdict` in words.
        """
        return pd.json_normalize(self._document["comparisons"])

    def __str__(self) -> str:
        sections = [
            f"{self.suite.name}: random scores 0 and champion-v2 scores 1, with 95% intervals"
        ]
        sections += [self._agent_text(index) for index in range(len(self.results))]
        verdicts = [comparison["verdict"] for comparison in self._document["comparisons"]]
        if verdicts:
            sections.append("\n".join(verdicts))
        sections.append(f"Among the references:\n{self._ranking_text()}")
        return "\n\n".join(sections)

    def _ranking_text(self) -> str:
        """Return `table` as text, with a mark before each agent that is not a reference."""
        table = self.table()
        marks = np.where(table["is_reference"], "  ", "> ")
        marked = table.set_axis(marks + table.index.to_numpy(str))
        return _frame_text(marked.drop(columns=["is_reference", "used_held_out"]))

    def _agent_text(self, index: int) -> str:
        card = self._scorecards[index]
        lines = [f"{card.agent}: core score {card.score}"]
        if card.counts:
            lines.append(f"in all its games: {counts_in_words(card.counts)}")
        lines.append(
            f"worst case: {card.worst_case.scenario}, {card.worst_case.score} (this interval "
            "differs from the scenario's own, because another scenario may really be the worst)"
        )
        optional_figures = {
            "transfer score": card.transfer,
            "what it adds to its field's win rate (not scored)": card.effect_on_field,
            "share of its self-play that is truncated (not scored)": card.truncated_in_self_play,
        }
        lines += [f"{label}: {figure}" for label, figure in optional_figures.items() if figure]
        played = self.scenarios(index).dropna(subset="score")
        lines.append(_frame_text(played[_FIGURE_COLUMNS]))
        return "\n".join([*lines, *self._caveats(card)])

    def _caveats(self, card: Scorecard) -> list[str]:
        """Return a sentence for each way in which a result is incomplete or not comparable."""
        lines = []
        for name, result in card.scenarios.items():
            if isinstance(result, CannotPlay):
                lines.append(f"It cannot play {name}: {result.reason}")
        if card.games < self.suite.games:
            lines.append(f"It played {card.games} of {self.suite.games} games against each field.")
        if self._document["seed"] != str(self.suite.seed):
            lines.append("These are not the suite's own deals.")
        if any(run.used_simulator for run in card.runs):
            lines.append("In training it tried out moves in copies of the game.")
        if card.used_held_out:
            lines.append(
                "It trained against a held-out opponent, so its score breaks the protocol."
            )
        return lines


def _frame_text(table: pd.DataFrame) -> str:
    return table.to_string(float_format="{:.3f}".format)


def _track(card: Scorecard) -> str:
    """Return "10M" if every run kept to that budget, "open" if any did not, and "-" if unknown."""
    tracks = {run.track for run in card.runs}
    if tracks == {"10M"}:
        return "10M"
    return "open" if "open" in tracks else "-"
