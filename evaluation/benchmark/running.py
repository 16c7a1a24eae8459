"""Playing a suite."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twelve.agents.asking import AgentError
from twelve.agents.identity import digest
from twelve.agents.notes import Counts, total
from twelve.agents.remote import remotes_shared
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.envs.core.chance import checked_seed
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.provenance import provenance
from twelve.evaluation.benchmark.report import FORMAT_VERSION, Benchmark
from twelve.evaluation.benchmark.scores import Scored, rate_of, worst_case
from twelve.evaluation.benchmark.suite import Scenario, Suite, opponent, suite_of
from twelve.evaluation.comparisons import difference
from twelve.evaluation.entrants import runs_of
from twelve.evaluation.match_results import ByDeal, Tally, total_of
from twelve.evaluation.matches import Method, match_facts
from twelve.evaluation.results.deals import Lineup, deals_in, places_of
from twelve.evaluation.results.playing import Schedule
from twelve.evaluation.results.store import Store
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import user_path
from twelve.support.folders import Manifest

_SELF_PLAY_GAMES = 200  # few, since a game that stalls is long


class _Table:
    """One table's agents, and the store for its games. Each game is a run among a field."""

    def __init__(
        self, setup: Setup, runs: Sequence[Any], others: Sequence[str], folder: Path | None
    ) -> None:
        self.setup, self.store = setup, None if folder is None else Store(folder, "match")
        stored = self.store.identities(setup.players) if self.store else None
        others = list(dict.fromkeys(others))
        self.specs = specs_of([*map(opponent, others), *runs], setup, stored)
        self.others, self.runs = (
            dict(zip(others, self.specs, strict=False)),
            self.specs[len(others) :],
        )

    def lineup(self, spec: AgentSpec, field: Sequence[str]) -> Lineup:
        named = [spec, *(self.others[name] for name in field)]
        return Lineup(tuple(named[each] for each in places_of(len(field), self.setup.players)))

    def play(
        self,
        groups: Sequence[tuple[Sequence[Lineup], int]],
        seed: int,
        same_agents: bool,
        **terms: Any,
    ) -> list[dict[Lineup, ByDeal]]:
        """Each group is some lineups, and how many games each of them plays."""
        facts, specs = match_facts(self.setup, seed, record=False), dict.fromkeys(self.specs)
        report, found = {"agents": [spec.name for spec in specs]}, []
        with self.store.opened(facts, report, specs, same_agents) if self.store else nullcontext():
            for given, games in groups:
                lineups, deals = list(dict.fromkeys(given)), deals_in(games, self.setup.players)
                tallies = [Tally() for _ in lineups]
                with closing(
                    Schedule(lineups, games, seed, self.store, **terms).in_order()
                ) as results:
                    for index, played in results:
                        tallies[index].add(played)
                found.append({a: b.first(deals) for a, b in zip(lineups, tallies, strict=True)})
        return found

    def wins(
        self, played: Mapping[Lineup, ByDeal], runs: Sequence[AgentSpec], scenario: Scenario
    ) -> Array:
        """By run and deal."""
        by_field = [
            [played[self.lineup(run, f)].rewards[:, 0] for run in runs] for f in scenario.fields
        ]
        wins: Array = np.mean(by_field, axis=0)
        return wins


class _Entry(NamedTuple):
    name: str
    sources: list[Any]
    runs: list[AgentSpec]  # at the default table
    wins: dict[str, Array]  # by scenario, and then by run and deal
    failures: dict[str, str]  # why it cannot play a scenario
    counts: list[Counts]  # what it has noted in each group of games


@remotes_shared()
def run_benchmark(
    game: str,
    *agents: Method,
    folder: str | Path | None = None,
    transfer: bool = False,
    games: int | None = None,
    seed: int | None = None,
    same_agents: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = False,
) -> Benchmark:
    """Play the game's frozen suite with each agent, folder of seeds or list of runs.

    `transfer` adds the other tables. Fewer `games` against each field, or another `seed`, give a
    result that says so. The other arguments are as in `evaluate`.
    """
    suite, setup = suite_of(game), Setup(game)
    if not agents:
        raise TwelveError("the benchmark needs an agent")
    games = whole_number("games", suite.games if games is None else games, 1, suite.games)
    seed = suite.seed if seed is None else int(checked_seed(seed))
    folder, methods = (
        None if folder is None else user_path(folder),
        [runs_of(a, game) for a in agents],
    )
    terms = {
        "same_agents": same_agents,
        "workers": workers,
        "ray": ray,
        "show_progress": show_progress,
    }
    fields = [field for each in suite.core.values() for field in each.fields]
    others = [*(name for field in fields for name in field), *suite.held_out]
    table = _Table(
        setup, [run for _, runs in methods for run in runs], others, folder and folder / "core"
    )
    specs = iter(table.runs)
    entries = [_entry(name, runs, [next(specs) for _ in runs]) for name, runs in methods]
    if len({entry.name for entry in entries}) < len(entries):
        raise TwelveError("an agent is named twice")

    document: dict[str, Any] = {"suite": suite.name, **setup.table, "seed": str(seed)}
    with ExitStack() as stack:
        if folder is not None:
            manifest = Manifest(folder, "benchmark", FORMAT_VERSION)
            stack.enter_context(manifest.claim(document))
            manifest.save()
        extras = _play_core(suite, table, entries, games, seed, terms)
        for name, scenario in suite.transfer.items() if transfer else ():
            for entry in entries:
                place = folder and folder / name
                _play_transfer(suite, name, scenario, entry, place, games, seed, terms)
        held_out = [each for n in suite.held_out for each in (n, table.others[n].identity)]
        terms_of_play = {"games": games, "is_standard": (games, seed) == (suite.games, suite.seed)}
        cores = {entry.name: Scored.of(suite.core, entry.wins) for entry in entries}
        document["results"] = [
            _result(suite, entry, cores[entry.name], held_out) | terms_of_play | more
            for entry, more in zip(entries, extras, strict=True)
        ]
        document["comparisons"] = [
            {"first": a, "second": b} | cores[a].against(cores[b], (a, b)).to_json()
            for a, b in combinations(cores, 2)
        ]
        if folder is not None:
            manifest |= document
            manifest.save()
    return Benchmark({"format": "twelve-benchmark", "version": FORMAT_VERSION, **document})


def _entry(name: str | None, sources: list[Any], runs: list[AgentSpec]) -> _Entry:
    usual = runs[0].name + f" and {len(runs) - 1} more" * (len(runs) > 1)
    return _Entry(name or usual, sources, runs, {}, {}, [])


def _play_core(
    suite: Suite, table: _Table, entries: list[_Entry], games: int, seed: int, terms: dict[str, Any]
) -> list[dict[str, Any]]:
    """Fills in each entry's wins, and gives the figures that a game with mixed motives adds."""
    fields = [field for each in suite.core.values() for field in each.fields]
    scored = [table.lineup(run, field) for run in table.runs for field in fields]
    # Without one seat's own agent to compare with, a mixed field has no usual win rate.
    alike = [] if table.setup.game.is_zero_sum else [field for field in fields if len(field) == 1]
    usual = [table.lineup(table.others[field[0]], field) for field in alike]
    alone = {run: Lineup((run,) * table.setup.players) for run in table.runs if alike}
    groups = [([*scored, *usual], games), (list(alone.values()), min(games, _SELF_PLAY_GAMES))]
    played, self_play = table.play(groups, seed, **terms)

    def fields_wins(lineups: Sequence[Lineup]) -> Any:
        return np.mean([played[each].rewards[:, 1:] for each in lineups], axis=(0, 2))

    extras: list[dict[str, Any]] = []
    for entry in entries:
        entry.wins.update(
            {n: table.wins(played, entry.runs, each) for n, each in suite.core.items()}
        )
        entry.counts.extend(total_of(entry.runs, each) for each in (played, self_play))
        extras.append({})
        if alike:
            among = np.array([fields_wins([table.lineup(r, f) for f in alike]) for r in entry.runs])
            cut_off = np.array([self_play[alone[run]].counts[:, 0] for run in entry.runs])
            extras[-1] = {
                "effect_on_field": difference(among, fields_wins(usual)[None])._asdict(),
                "truncated_in_self_play": rate_of(
                    cut_off.mean(axis=0)[None] / table.setup.players
                )._asdict(),
            }
    return extras


def _play_transfer(
    suite: Suite,
    name: str,
    scenario: Scenario,
    entry: _Entry,
    folder: Path | None,
    games: int,
    seed: int,
    terms: dict[str, Any],
) -> None:
    """The same agents have played the core, so what fails here is the table."""
    others = [name for field in scenario.fields for name in field]
    try:
        table = _Table(suite.setup(scenario), entry.sources, others, folder)
    except TwelveError as error:
        entry.failures[name] = str(error)
        return
    for spec, at_home in zip(table.runs, entry.runs, strict=True):
        spec.name = at_home.name  # so that entries with one name stay apart in the store
    lineups = [table.lineup(run, field) for run in table.runs for field in scenario.fields]
    try:
        (played,) = table.play([(lineups, games)], seed, **terms)
        entry.wins[name] = table.wins(played, table.runs, scenario)
        entry.counts.append(total_of(table.runs, played))
    except AgentError as error:
        entry.failures[name] = str(error)


def _result(suite: Suite, entry: _Entry, core: Scored, held_out: list[str]) -> dict[str, Any]:
    scenarios, scores, results = suite.core | suite.transfer, {}, dict[str, Any]()
    for name, wins in entry.wins.items():
        scores[name] = Scored.of({name: scenarios[name]}, entry.wins).score()
        results[name] = {"score": scores[name]._asdict(), "win_rate": rate_of(wins)._asdict()}
    results |= {name: {"cannot_play": reason} for name, reason in entry.failures.items()}
    runs = [
        {
            "agent": spec.name,
            "identity": spec.identity,
            "score": score,
            "win_rates": {name: float(wins[index].mean()) for name, wins in entry.wins.items()},
            **provenance(spec.agent, entry.sources[index], held_out),
        }
        for index, (spec, score) in enumerate(zip(entry.runs, core.by_run(), strict=True))
    ]
    identities = [spec.identity for spec in entry.runs]
    has_transfer = suite.transfer.keys() <= entry.wins.keys()
    return {
        "agent": entry.name,
        "identity": digest(*identities) if len(runs) > 1 else identities[0],
        **dict(zip(("score", "low", "high"), core.score(), strict=True)),
        **({"counts": counts} if (counts := total(entry.counts)) else {}),
        "worst_case": worst_case({name: scores[name] for name in suite.core}),
        "transfer": Scored.of(suite.transfer, entry.wins).score()._asdict()
        if has_transfer
        else None,
        "used_held_out": any(run["used_held_out"] for run in runs),
        "scenarios": {name: results[name] for name in scenarios if name in results},
        "seeds": runs,
    }
