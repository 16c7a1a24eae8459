"""`twelve.run_benchmark`, which plays agents through a game's frozen suite of scenarios.

A scenario has a setup (the player count and options) and one or more fields (the opponents in all
the other seats). `general.py` plays the suites that measure strength, and `secrets.py` plays the
one that measures reading and hiding.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from twelve.agents.remote import remotes_shared
from twelve.envs.core.chance import checked_seed
from twelve.evaluation import hunting
from twelve.evaluation.benchmark.general import play_general
from twelve.evaluation.benchmark.lineups import LoadedAgents, Request
from twelve.evaluation.benchmark.report import FORMAT, FORMAT_VERSION, Benchmark
from twelve.evaluation.benchmark.results import AgentResult
from twelve.evaluation.benchmark.secrets import has_hiding, play_secrets
from twelve.evaluation.benchmark.suite import VERSION, SecretsSuite, suite_of
from twelve.evaluation.entrants import AgentOrRuns, Entrant, entrants_of, runs_of
from twelve.support.errors import TwelveError, whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.folders import Manifest
from twelve.support.progress import progress_bar


@remotes_shared()
def run_benchmark(
    game: str,
    *agents: AgentOrRuns,
    suite: str = VERSION,
    folder: str | Path | None = None,
    transfer: bool = False,
    games: int | None = None,
    seed: int | None = None,
    same_agents: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = False,
) -> Benchmark:
    """Score agents on one of the game's frozen suites of scenarios.

    Args:
        game: "labors" or "brothers".
        *agents: The agents to score. To score a training method, give a folder of seeds or a list
            with one agent for each seed. To choose what the results call them, give a dict from
            labels to agents, as in `{"Ours": agent}`.
        suite: "v1" measures strength, on a scale where `random` has 0 and `champion-v2` has 1.
            "secrets", for Brothers, measures how well an agent reads its opponents' Favorites, and
            how well it hides its own.
        folder: Where to store the games and benchmark.json. Only missing games are played.
        transfer: Whether to add the scenarios with other player counts and rules, in "v1".
        games: The number of games against each set of opponents. The default is 2,000 in "v1"
            and 6,000 in "secrets". A slow agent may play fewer, but below 2,000 it gets no hiding
            score. For that score it first plays 6,000 extra games, to fit the hunters.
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
        TwelveError: If an agent cannot be loaded or fails outside a transfer scenario, or if
            `folder` holds other work.

    Example:
        >>> result = twelve.run_benchmark("brothers", "greedy")
        >>> print(result.score())
    """
    chosen = suite_of(game, suite)
    methods = [runs_of(agent, game) for agent in _one_by_one(agents)]
    if not methods:
        raise TwelveError("the benchmark needs an agent")
    if transfer and "transfer" not in chosen.parts:
        raise TwelveError(f"the suite {suite!r} has no transfer scenarios; leave out transfer")
    request = Request(
        chosen,
        games=whole_number("games", chosen.games if games is None else games, 1, chosen.games),
        seed=chosen.seed if seed is None else int(checked_seed(seed)),
        folder=None if folder is None else user_path(folder),
        execution=Execution(workers, ray, same_agents, show_progress),
    )
    sources = [source for method in methods for source in method.sources]
    # The first part is loaded before the folder is touched, so that a bad agent leaves nothing.
    part, scenarios = next(iter(chosen.parts.items()))
    setup = chosen.setup(next(iter(scenarios.values())))
    loaded = LoadedAgents(setup, scenarios.values(), sources, request.store(part))
    entrants = entrants_of(methods, loaded.runs)
    if len({entrant.name for entrant in entrants}) < len(entrants):
        raise TwelveError("an agent is named twice")

    document = {"suite": chosen.name, **setup.description, "seed": str(request.seed)}
    manifest = None if folder is None else Manifest(user_path(folder), "benchmark", FORMAT_VERSION)
    with nullcontext() if manifest is None else manifest.claim(document):
        if manifest is not None:
            manifest.save()
        results = _play(request, loaded, entrants, transfer)
        document |= _results_json(request, results)
        if manifest is not None:
            manifest |= document
            manifest.save()
    return Benchmark({"format": FORMAT, "version": FORMAT_VERSION, **document})


def _play(
    request: Request, agents: LoadedAgents, entrants: list[Entrant], transfer: bool
) -> Sequence[AgentResult]:
    """Play the suite under one progress bar. `agents` are loaded for its first part."""
    suite = request.suite
    scenarios = suite.scenarios if transfer else next(iter(suite.parts.values()))
    games = request.games * sum(len(scenario.fields) for scenario in scenarios.values())
    if isinstance(suite, SecretsSuite) and has_hiding(request):
        games += request.games + hunting.ROUNDS * hunting.GAMES_PER_ROUND
    total = games * len(agents.runs)
    is_shown = request.execution.show_progress
    with progress_bar("playing", is_shown, total=total, unit="game", delay=2) as bar:
        request = replace(request, execution=replace(request.execution, bar=bar))
        if isinstance(suite, SecretsSuite):
            return play_secrets(request, agents, entrants)
        return play_general(request, agents, entrants, transfer)


def _one_by_one(agents: Sequence[AgentOrRuns]) -> Iterator[AgentOrRuns]:
    """Yield the agents, with a dict of labels split into a dict for each label."""
    for agent in agents:
        if isinstance(agent, Mapping):
            yield from ({label: labelled} for label, labelled in agent.items())
        else:
            yield agent


def _results_json(request: Request, results: Sequence[AgentResult]) -> dict[str, Any]:
    """Return each agent's scorecard and each pair's comparison, as benchmark.json has them."""
    held_out = request.suite.held_out_identities()
    scorecards = [result.scorecard(request.games, request.seed, held_out) for result in results]
    comparisons = []
    for first, second in combinations(results, 2):
        comparisons += first.comparisons(second)
    return {
        "results": [scorecard.to_json() for scorecard in scorecards],
        "comparisons": comparisons,
    }
