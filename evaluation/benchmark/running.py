"""`twelve.run_benchmark`, which plays agents through a game's frozen suite of scenarios.

A scenario has a setup (the player count and options) and one or more fields (the opponents in all
the other seats). The core scenarios share the usual setup, and each transfer scenario has its own.
A lineup is the agents of one game, and a run is the agent from one training seed.

A deal is one shuffle, played once in each seating. A win reward is 1 for a win and 0 for a loss,
and players who tie on points share the 1.
"""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.asking import AgentError
from twelve.agents.notes import total
from twelve.agents.remote import remotes_shared
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.core.chance import checked_seed
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.lineups import LoadedAgents, Request
from twelve.evaluation.benchmark.report import FORMAT, FORMAT_VERSION, Benchmark
from twelve.evaluation.benchmark.results import AgentResult
from twelve.evaluation.benchmark.suite import suite_of
from twelve.evaluation.comparisons import difference
from twelve.evaluation.entrants import AgentOrRuns, Entrant, entrants_of, runs_of
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.statistics.intervals import Estimate, win_rate
from twelve.evaluation.tallies import ByDeal, counts_of_agents
from twelve.support.errors import TwelveError, whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.folders import Manifest

_SELF_PLAY_GAMES = 200  # Only a few, since copies of an agent may stall until the turn limit.


@remotes_shared()
def run_benchmark(
    game: str,
    *agents: AgentOrRuns,
    folder: str | Path | None = None,
    transfer: bool = False,
    games: int | None = None,
    seed: int | None = None,
    same_agents: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = False,
) -> Benchmark:
    """Score agents on the game's benchmark, where `random` has 0 and `champion-v2` has 1.

    Args:
        game: "labors" or "brothers".
        *agents: The agents to score. To score a training method, give a folder of seeds or a list
            with one agent for each seed.
        folder: Where to store the games and benchmark.json. Only missing games are played.
        transfer: Whether to add the scenarios with other player counts and rules.
        games: The number of games against each set of opponents. The default is the suite's 2,000,
            and a slow agent may play fewer.
        seed: A seed to use in place of the suite's, which gives other shuffles. With another seed
            or with fewer games, the result is marked as not standard.
        same_agents: Reuse stored games even if an agent now plays differently when some of them are
            played again as a check.
        workers: The number of processes in which copies of the agents play. By default the
            agents themselves play, in this process.
        ray: The address of a Ray cluster to play on, or "local".
        show_progress: Whether to show a progress bar.

    Returns:
        A `Benchmark`, which shows the scores among the reference results.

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
    request = Request(
        suite,
        games=whole_number("games", suite.games if games is None else games, 1, suite.games),
        seed=suite.seed if seed is None else int(checked_seed(seed)),
        folder=None if folder is None else user_path(folder),
        execution=Execution(workers, ray, same_agents, show_progress),
    )
    methods = [runs_of(agent, game) for agent in agents]
    sources = [source for method in methods for source in method.sources]
    core = LoadedAgents(Setup(game), suite.core.values(), sources, request.store("core"))
    entrants = entrants_of(methods, core.runs)
    if len({entrant.name for entrant in entrants}) < len(entrants):
        raise TwelveError("an agent is named twice")

    document = {"suite": suite.name, **core.setup.description, "seed": str(request.seed)}
    manifest = None if folder is None else Manifest(user_path(folder), "benchmark", FORMAT_VERSION)
    with nullcontext() if manifest is None else manifest.claim(document):
        if manifest is not None:
            manifest.save()
        results = _play_core(request, core, entrants)
        if transfer:
            for name in suite.transfer:
                for index, entrant in enumerate(entrants):
                    results[index] = _with_transfer(request, name, entrant, results[index])
        document |= _results_json(request, results)
        if manifest is not None:
            manifest |= document
            manifest.save()
    return Benchmark({"format": FORMAT, "version": FORMAT_VERSION, **document})


def _play_core(
    request: Request, agents: LoadedAgents, entrants: list[Entrant]
) -> list[AgentResult]:
    """Play the core scenarios, and return a result for each agent or training method.

    If the game is not zero-sum, extra games measure two figures that do not count in the score: the
    effect on the opponents' win rate, and how often self-play reaches the turn limit.
    """
    has_mixed_motives = not agents.setup.game.is_zero_sum
    games: dict[Lineup, int] = {}
    if has_mixed_motives:
        self_play = [Lineup.of(run, [run]) for run in agents.runs]
        games |= dict.fromkeys(self_play, min(request.games, _SELF_PLAY_GAMES))
        games |= dict.fromkeys(_opponents_alone(agents).values(), request.games)
    games |= dict.fromkeys(agents.scored_lineups(), request.games)
    played = request.play(games, agents.store)

    results = []
    for name, _, runs in entrants:
        wins = {
            scenario_name: agents.wins(played, runs, scenario)
            for scenario_name, scenario in request.suite.core.items()
        }
        result = AgentResult(request.suite, name, runs, wins, counts_of_agents(runs, played))
        if has_mixed_motives:
            result = replace(
                result,
                effect_on_field=_effect_on_field(agents, played, runs),
                truncated_in_self_play=_truncated_in_self_play(request, played, runs),
            )
        results.append(result)
    return results


def _opponents_alone(agents: LoadedAgents) -> dict[str, Lineup]:
    """For each field that is a single agent, return the lineup with that agent in every seat."""
    names = [field[0] for field in agents.fields if len(field) == 1]
    return {name: agents.lineup(agents.opponents[name], [name]) for name in names}


def _effect_on_field(
    agents: LoadedAgents, played: Mapping[Lineup, ByDeal], runs: list[AgentSpec]
) -> Estimate:
    """Return how much the opponents' win rate rises when the agent replaces one of them."""

    def opponents_wins(lineups: Iterable[Lineup]) -> Any:
        return np.mean([played[lineup].rewards[:, 1:] for lineup in lineups], axis=(0, 2))

    alone = _opponents_alone(agents)
    beside = [opponents_wins(agents.lineup(run, [name]) for name in alone) for run in runs]
    baseline = opponents_wins(alone.values())
    return difference(np.array(beside), np.array([baseline]))


def _truncated_in_self_play(
    request: Request, played: Mapping[Lineup, ByDeal], runs: list[AgentSpec]
) -> Estimate:
    """Return the share of the games among copies of a run that reach the turn limit."""
    players = runs[0].setup.players
    deals = deals_in(min(request.games, _SELF_PLAY_GAMES), players)
    truncated = [played[Lineup.of(run, [run])].truncated[:deals] for run in runs]
    return win_rate(np.mean(truncated, axis=0) / players)


def _with_transfer(
    request: Request, name: str, entrant: Entrant, result: AgentResult
) -> AgentResult:
    """Play the transfer scenario `name`, and return `result` with it added.

    The agent has got through the core scenarios, so a failure here means that it cannot play this
    setup. That is reported in the result, and is not raised.
    """
    scenario = request.suite.transfer[name]
    store = request.store(name)
    try:
        agents = LoadedAgents(request.suite.setup(scenario), [scenario], entrant.sources, store)
    except TwelveError as error:
        return replace(result, cannot_play=result.cannot_play | {name: str(error)})
    for run, in_core in zip(agents.runs, entrant.runs, strict=True):
        run.name = in_core.name  # Keep any number that was added to make the name unique.
    try:
        played = request.play(dict.fromkeys(agents.scored_lineups(), request.games), store)
    except AgentError as error:
        return replace(result, cannot_play=result.cannot_play | {name: str(error)})
    wins = result.wins | {name: agents.wins(played, agents.runs, scenario)}
    counts = total([result.counts, counts_of_agents(agents.runs, played)])
    return replace(result, wins=wins, counts=counts)


def _results_json(request: Request, results: list[AgentResult]) -> dict[str, Any]:
    """Return each agent's scorecard and each pair's comparison, as benchmark.json has them."""
    held_out = request.suite.held_out_identities()
    scorecards = [result.scorecard(request.games, request.seed, held_out) for result in results]
    comparisons = []
    for first, second in combinations(results, 2):
        comparison = first.core_score.compare_with(second.core_score, (first.name, second.name))
        comparisons.append({"first": first.name, "second": second.name} | comparison.to_json())
    return {
        "results": [scorecard.to_json() for scorecard in scorecards],
        "comparisons": comparisons,
    }
