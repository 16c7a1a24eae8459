"""`Benchmark`, which shows agents' benchmark results beside those that come with the package.

A suite is one benchmark, and a scenario is one test in it. A scenario's score is a win rate that is
scaled between those of two reference agents. The scenarios of each part of a suite give one score.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twelve.agents.notes import counts_in_words
from twelve.evaluation.benchmark.scorecards import (
    CannotPlay,
    GeneralScorecard,
    ScenarioScore,
    Scorecard,
    SecretsScorecard,
)
from twelve.evaluation.benchmark.suite import SECRETS, VERSION, SecretsSuite, suite_of
from twelve.evaluation.statistics.intervals import Estimate
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import read_json, user_path
from twelve.support.folders import manifest_name
from twelve.support.tables import Table

FORMAT = "twelve-benchmark"
FORMAT_VERSION = 1
_FIGURE_COLUMNS = ["score", "low", "high", "win_rate", "win_rate_low", "win_rate_high"]


class Benchmark:
    """The results of `twelve.run_benchmark`. Printing it gives the whole report.

    The references are results that come with the package, such as those of the built-in agents.

    Attributes:
        suite: The frozen scenarios, with their `name`. They are in `core` and `transfer`, or in
            the suite "secrets" in `reading` and `hiding`.
        results: Each scored agent's entry in benchmark.json, as a dict.

    Example:
        >>> result = twelve.Benchmark.load("results/mine")
        >>> print(result.score(), result.table())
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        is_secrets = SECRETS in document["suite"].split("-")
        self.suite = suite_of(document["game"], SECRETS if is_secrets else VERSION)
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
    def of_references(cls, game: str, suite: str = VERSION) -> "Benchmark":
        """Return a benchmark that has only the references, without playing any games.

        Args:
            game: "labors" or "brothers".
            suite: "v1", or "secrets" in Brothers.
        """
        name = suite_of(game, suite).name
        return cls({"suite": name, "game": game, "results": [], "comparisons": []})

    @cached_property
    def references(self) -> list[dict[str, Any]]:
        """The results that come with the package, in the same form as `results`."""
        files = sorted(self.suite.references_folder.glob(f"{self.suite.game}-*.json"))
        return [result for file in files for result in Benchmark.load(file).results]

    def _read(self, results: list[dict[str, Any]]) -> list[Scorecard]:
        kind = SecretsScorecard if isinstance(self.suite, SecretsSuite) else GeneralScorecard
        return [kind.from_json(result) for result in results]

    @cached_property
    def _scorecards(self) -> list[Scorecard]:
        return self._read(self.results)

    @cached_property
    def _scorecards_with_references(self) -> list[Scorecard]:
        return [*self._scorecards, *self._read(self.references)]

    def _scorecard(self, agent: int | str) -> Scorecard:
        # A scored agent comes last, and so hides a reference of the same name.
        cards = reversed(self._scorecards_with_references)
        by_key: dict[int | str, Scorecard] = {card.agent: card for card in cards}
        by_key.update(enumerate(self._scorecards))
        if agent not in by_key:
            raise unknown("agent", agent, by_key)
        return by_key[agent]

    def to_json(self) -> dict[str, Any]:
        """Return the content of benchmark.json. Only a loaded one has the libraries' versions."""
        return self._document

    def score(self, agent: int | str = 0, part: str = "core") -> Estimate:
        """Return an agent's score in one part of the suite, which is its mean over that part.

        Args:
            agent: The name of a scored agent or a reference, or an index among the scored agents.
            part: "core" or "transfer". In the suite "secrets" it must be "reading" or "hiding".

        Returns:
            The score as `value`, with the `low` and `high` ends of its 95% interval.

        Raises:
            TwelveError: If there is no such agent, or it has no score in this part.
        """
        card = self._scorecard(agent)
        if part not in card.scores:
            parts = " or ".join(f'part="{name}"' for name in card.scores)
            raise TwelveError(f"{self.suite.name} has no {part} score; give {parts}")
        score = card.scores[part]
        if score is None:
            raise TwelveError(f"{card.agent} has no {part} score, as it has not played that part")
        return score

    def scenarios(self, agent: int | str = 0) -> pd.DataFrame:
        """Return an agent's result in each scenario.

        Args:
            agent: The name of a scored agent or a reference, or an index among the scored agents.

        Returns:
            A row for each scenario, with `score` and `win_rate` and their intervals. `cannot_play`
            has the error if the agent failed there, and `tests` says what the scenario is for.

        Raises:
            TwelveError: If there is no such agent.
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
            The suite "secrets" is ranked by `reading`. In place of the first four columns it has
            `reading` and `hiding`, each with a `_low` and a `_high`, `bits_inferred` and
            `bits_leaked`.
        """
        rows = [
            {
                "agent": card.agent,
                **card.columns(),
                "seeds": len(card.runs),
                "track": _track(card),
                "games": card.games,
                "used_held_out": card.used_held_out,
                "is_reference": index >= len(self.results),
            }
            for index, card in enumerate(self._scorecards_with_references)
        ]
        table = pd.DataFrame(rows).set_index("agent")
        return table.sort_values(table.columns[0], ascending=False, kind="stable")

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
        """Compare the scores of each pair of scored agents, deal by deal.

        Returns:
            A row for each pair, with `first`, `second`, `difference.value`, `difference.low`,
            `difference.high`, `decided` and a `verdict` in words. The suite "secrets" has a row for
            each `part`, and the other suites compare the core scores.
        """
        return pd.json_normalize(self._document["comparisons"])

    def to_latex(self, references: bool = True) -> str:
        """Return the scores as a LaTeX `tabular`, which needs the package booktabs.

        Args:
            references: Whether the references' rows follow those of the scored agents.

        Returns:
            A row for each agent, with the score and interval of each part of the suite, and a
            column for each scenario's score. A result that is not standard says why in its row.
        """
        return self._paper_table(references).to_latex()

    def to_markdown(self, references: bool = True) -> str:
        """Return the table of `to_latex`, which has the same argument, as Markdown."""
        return self._paper_table(references).to_markdown()

    def _paper_table(self, with_references: bool) -> Table:
        own = self._scorecards
        references = self._read(self.references) if with_references else []
        references.sort(key=lambda card: -next(iter(card.columns().values())))
        # A part or scenario that none of the scored agents played would only widen the table.
        shown = own or references
        parts = [part for part in self.suite.parts if any(card.scores[part] for card in shown)]
        tried = {name for card in shown for name in card.scenarios}
        scenarios = [name for name in self.suite.scenarios if name in tried]

        rows = []
        for card in [*own, *references]:
            results = [card.scenarios.get(name) for name in scenarios]
            scores = [
                each.score.value if isinstance(each, ScenarioScore) else None for each in results
            ]
            totals = [card.scores[part] for part in parts]
            rows.append([self._paper_name(card), len(card.runs), *totals, *scores])
        headings = ["agent", "seeds", *(f"{part} score [95%]" for part in parts), *scenarios]
        return Table(headings, rows, note=self.suite.name)

    def _paper_name(self, card: Scorecard) -> str:
        remarks = []
        if card.games < self.suite.games:
            remarks.append(f"{card.games:,} games")
        if card in self._scorecards and self._document["seed"] != str(self.suite.seed):
            remarks.append("other deals")
        if card.used_held_out:
            remarks.append("met a held-out opponent")
        return f"{card.agent} ({', '.join(remarks)})" if remarks else card.agent

    def __str__(self) -> str:
        sections = [f"{self.suite.name}: {self.suite.scale_in_words}, with 95% intervals"]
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
        return str(Table.of_frame(marked.drop(columns=["is_reference", "used_held_out"])))

    def _agent_text(self, index: int) -> str:
        card = self._scorecards[index]
        lines = card.summary()
        if card.counts:
            lines.insert(1, f"in all its games: {counts_in_words(card.counts)}")
        played = self.scenarios(index).dropna(subset="score")
        lines.append(str(Table.of_frame(played[_FIGURE_COLUMNS], "scenario")))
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


def _track(card: Scorecard) -> str:
    """Return "10M" if every run kept to that budget, "open" if any did not, and "-" if unknown."""
    tracks = {run.track for run in card.runs}
    if tracks == {"10M"}:
        return "10M"
    return "open" if "open" in tracks else "-"
