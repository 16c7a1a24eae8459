"""Playing a suite."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twelve.agents.asking import AgentError
from twelve.agents.notes import total
from twelve.agents.remote import remotes_shared
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.envs.core.chance import checked_seed
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.report import FORMAT_VERSION, Benchmark
from twelve.evaluation.benchmark.results import AgentResult
from twelve.evaluation.benchmark.scores import rate_of
from twelve.evaluation.benchmark.suite import Scenario, Suite, opponent, suite_of
from twelve.evaluation.comparisons import difference
from twelve.evaluation.entrants import runs_of
from twelve.evaluation.matches import Method
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Store
from twelve.evaluation.statistics.intervals import Estimate
from twelve.evaluation.tallies import ByDeal, Tally, total_of
from twelve.support.errors import TwelveError, whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.folders import Manifest

_SELF_PLAY_GAMES = 200  # They are few, since a game that stalls is long.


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
    """Score agents on the game's frozen suite.

    Args:
        game: "labors" or "brothers".
        *agents: Each is an agent, a folder of training seeds, or a list with one agent a seed.
        folder: Where to store the games and benchmark.json. Only missing games are played.
        transfer: Whether to add the scenarios with other player counts and rules.
        games: Fewer games against each field than the suite's, for a slow agent.
        seed: Other deals than the suite's. The result says so, as it does for fewer games.
        same_agents: Reuse stored games though an agent does not repeat them.
        workers: The number of processes in which copies of the agents play. By default the
            agents themselves play, in this process.
        ray: The address of a Ray cluster to play on, or "local".
        show_progress: Whether to show a progress bar.

    Returns:
        The scores, among the reference results.

    Raises:
        TwelveError: If an agent cannot be loaded or fails in a core scenario, or if `folder`
            holds other work.

    Example:
        >>> result = twelve.run_benchmark("brothers", "greedy")
        >>> print(result.score())
    """
    suite = suite_of(game)
    if not agents:
        raise TwelveError("the benchmark needs an agent")
    request = _Request(
        suite,
        games=whole_number("games", suite.games if games is None else games, 1, suite.games),
        seed=suite.seed if seed is None else int(checked_seed(seed)),
        folder=None if folder is None else user_path(folder),
        execution=Execution(workers, ray, same_agents, show_progress),
    )
    methods = [runs_of(agent, game) for agent in agents]
    sources = [run for _, runs in methods for run in runs]
    core = _Seating(Setup(game), suite.core.values(), sources, request.store("core"))
    entrants = _entrants(methods, core.runs)

    document = {"suite": suite.name, **core.setup.description, "seed": str(request.seed)}
    manifest = None if folder is None else Manifest(user_path(folder), "benchmark", FORMAT_VERSION)
    with nullcontext() if manifest is None else manifest.claim(document):
        if manifest is not None:
            manifest.save()
        results = _play_core(request, core, entrants)
        for name in suite.transfer if transfer else ():
            results = [
                _with_transfer(request, name, entrant, result)
                for entrant, result in zip(entrants, results, strict=True)
            ]
        document |= _results_json(request, results)
        if manifest is not None:
            manifest |= document
            manifest.save()
    return Benchmark({"format": "twelve-benchmark", "version": FORMAT_VERSION, **document})


@dataclass(frozen=True)
class _Request:
    """The checked arguments of `run_benchmark`."""

    suite: Suite
    games: int
    seed: int
    folder: Path | None
    execution: Execution

    def store(self, name: str) -> Store | None:
        """Return the store in the subfolder `name`. Each setup of the game has its own."""
        return None if self.folder is None else Store(self.folder / name, "match")

    def play(self, games: Mapping[Lineup, int], store: Store | None) -> dict[Lineup, ByDeal]:
        """Play so many games of each lineup."""
        schedule = Schedule(games, self.seed)
        tallies = {lineup: Tally() for lineup in games}
        with play_lineups(schedule, self.execution, store) as results:
            for lineup, played in results:
                tallies[lineup].add(played)
        return {lineup: tally.first(schedule.deals(lineup)) for lineup, tally in tallies.items()}


class _Entrant(NamedTuple):
    """An agent that is scored, or the runs of a method."""

    name: str
    sources: list[Any]
    runs: list[AgentSpec]  # As they were loaded for the core scenarios.


def _entrants(methods: list[tuple[str | None, list[Any]]], runs: list[AgentSpec]) -> list[_Entrant]:
    remaining = iter(runs)
    entrants = []
    for name, sources in methods:
        own_runs = [next(remaining) for _ in sources]
        others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        entrants.append(_Entrant(name or own_runs[0].name + others, sources, own_runs))
    if len({entrant.name for entrant in entrants}) < len(entrants):
        raise TwelveError("an agent is named twice")
    return entrants


class _Seating:
    """The scored runs and the opponents of some scenarios, loaded for one setup of the game."""

    def __init__(
        self, setup: Setup, scenarios: Iterable[Scenario], sources: list[Any], store: Store | None
    ) -> None:
        self.setup = setup
        self.store = store
        self.fields = [field for scenario in scenarios for field in scenario.fields]
        names = list(dict.fromkeys(name for field in self.fields for name in field))
        stored_identities = store.identities(setup.players) if store else None
        specs = specs_of([*map(opponent, names), *sources], setup, stored_identities)
        self.opponents = dict(zip(names, specs, strict=False))
        self.runs = specs[len(names) :]

    def lineup(self, focal: AgentSpec, field: Sequence[str]) -> Lineup:
        return Lineup.of(focal, [self.opponents[name] for name in field])

    def scored_lineups(self) -> list[Lineup]:
        return [self.lineup(run, field) for run in self.runs for field in self.fields]

    def wins(
        self, played: Mapping[Lineup, ByDeal], runs: Sequence[AgentSpec], scenario: Scenario
    ) -> Array:
        """Return the mean win reward over the scenario's fields, by run and deal."""
        by_field = []
        for field in scenario.fields:
            by_field.append([played[self.lineup(run, field)].rewards[:, 0] for run in runs])
        wins: Array = np.mean(by_field, axis=0)
        return wins


def _play_core(request: _Request, seating: _Seating, entrants: list[_Entrant]) -> list[AgentResult]:
    has_mixed_motives = not seating.setup.game.is_zero_sum
    games: dict[Lineup, int] = {}
    if has_mixed_motives:
        self_play = [Lineup.of(run, [run]) for run in seating.runs]
        games |= dict.fromkeys(self_play, min(request.games, _SELF_PLAY_GAMES))
        games |= dict.fromkeys(_fields_by_themselves(seating).values(), request.games)
    games |= dict.fromkeys(seating.scored_lineups(), request.games)
    played = request.play(games, seating.store)

    results = []
    for name, _, runs in entrants:
        wins = {key: seating.wins(played, runs, each) for key, each in request.suite.core.items()}
        unscored = {}
        if has_mixed_motives:
            unscored["effect_on_field"] = _effect_on_field(seating, played, runs)
            unscored["truncated_in_self_play"] = _truncated_in_self_play(request, played, runs)
        counts = total_of(runs, played)
        results.append(AgentResult(request.suite, name, runs, wins, {}, counts, unscored))
    return results


def _fields_by_themselves(seating: _Seating) -> dict[str, Lineup]:
    """Return a table full of each opponent that makes up a field alone."""
    names = [field[0] for field in seating.fields if len(field) == 1]
    return {name: seating.lineup(seating.opponents[name], [name]) for name in names}


def _effect_on_field(
    seating: _Seating, played: Mapping[Lineup, ByDeal], runs: list[AgentSpec]
) -> Estimate:
    """Return how much more the opponents win beside the agent than beside one of their own."""

    def opponents_wins(lineups: Iterable[Lineup]) -> Any:
        return np.mean([played[lineup].rewards[:, 1:] for lineup in lineups], axis=(0, 2))

    alone = _fields_by_themselves(seating)
    beside = [opponents_wins(seating.lineup(run, [name]) for name in alone) for run in runs]
    return difference(np.array(beside), opponents_wins(alone.values())[None])


def _truncated_in_self_play(
    request: _Request, played: Mapping[Lineup, ByDeal], runs: list[AgentSpec]
) -> Estimate:
    players = runs[0].setup.players
    deals = deals_in(min(request.games, _SELF_PLAY_GAMES), players)
    truncated = [played[Lineup.of(run, [run])].counts[:deals, 0] for run in runs]
    return rate_of(np.mean(truncated, axis=0)[None] / players)


def _with_transfer(
    request: _Request, name: str, entrant: _Entrant, result: AgentResult
) -> AgentResult:
    """Add a transfer scenario. The agent has played the core, so a failure is due to the setup."""
    scenario = request.suite.transfer[name]
    store = request.store(name)
    try:
        seating = _Seating(request.suite.setup(scenario), [scenario], entrant.sources, store)
    except TwelveError as error:
        return replace(result, cannot_play=result.cannot_play | {name: str(error)})
    for run, in_core in zip(seating.runs, entrant.runs, strict=True):
        run.name = in_core.name  # Entrants that have one name must stay apart in the store.
    try:
        played = request.play(dict.fromkeys(seating.scored_lineups(), request.games), store)
    except AgentError as error:
        return replace(result, cannot_play=result.cannot_play | {name: str(error)})
    wins = result.wins | {name: seating.wins(played, seating.runs, scenario)}
    return replace(result, wins=wins, counts=total([result.counts, total_of(seating.runs, played)]))


def _results_json(request: _Request, results: list[AgentResult]) -> dict[str, Any]:
    suite = request.suite
    held_out = suite.held_out_identities()
    is_standard = request.games == suite.games and request.seed == suite.seed
    extent = {"games": request.games, "is_standard": is_standard}
    comparisons = []
    for first, second in combinations(results, 2):
        comparison = first.core.against(second.core, (first.name, second.name))
        comparisons.append({"first": first.name, "second": second.name} | comparison.to_json())
    return {
        "results": [result.to_json(held_out) | extent for result in results],
        "comparisons": comparisons,
    }
