"""Plays the suite "secrets", which measures how well an agent reads and hides Favorites.

Favorites are the brothers whom a seat secretly backs. In the reading part, the agent plays fixed
fields of opponents, among whom it pays to know their secrets. In the hiding part it plays hunters,
who want it to lose, and who have first learned to read this very agent on other deals.

A run is the agent from one training seed, and a deal is one shuffle, played once in each seating.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from twelve.agents.arena import belief_scores
from twelve.agents.brothers import reader
from twelve.agents.neural.storage import Arrays
from twelve.agents.notes import Counts, total
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation import hunting
from twelve.evaluation.benchmark.lineups import LoadedAgents, Request
from twelve.evaluation.benchmark.results import SecretsResult
from twelve.evaluation.entrants import Entrant
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.statistics.intervals import Estimate, mean_over_deals
from twelve.evaluation.tallies import ByDeal, counts_of_agents

_MAX_BITS = 120.0  # Probabilities are clipped, so each of the twelve brothers counts 10 at most.


def play_secrets(
    request: Request, agents: LoadedAgents, entrants: list[Entrant]
) -> list[SecretsResult]:
    """Return a result for each agent or training method. `agents` are loaded for reading."""
    games = dict.fromkeys(agents.scored_lineups(), request.games)
    played = request.play(games, agents.store, score_beliefs=True)
    results = []
    for name, _, runs in entrants:
        scenarios = request.suite.parts["reading"].items()
        wins = {key: agents.wins(played, runs, scenario) for key, scenario in scenarios}
        counts = counts_of_agents(runs, played)
        has_beliefs = counts.pop(belief_scores.NOTE, None) is not None
        bits = _bits_inferred(agents, played, runs) if has_beliefs else None
        result = SecretsResult(request.suite, name, runs, wins, counts, bits_inferred=bits)
        if has_hiding(request):
            result = _with_hiding(request, result)
        results.append(result)
    return results


def has_hiding(request: Request) -> bool:
    """Return whether there are enough games for a hiding score.

    The hunters' rounds are never shortened, since weaker hunters would give too high a score.
    """
    return request.games >= hunting.GAMES_PER_ROUND


def _bits_inferred(
    agents: LoadedAgents, played: Mapping[Lineup, ByDeal], runs: Sequence[AgentSpec]
) -> Estimate:
    """Return the mean gain of the runs' beliefs over a uniform deal, over all games and fields."""

    def by_deal(lineup: Lineup) -> list[int]:
        all_counts = played[lineup].agent_counts
        return [counts[0].get(belief_scores.NOTE, 0) if counts else 0 for counts in all_counts]

    by_run = []
    for run in runs:
        by_field = [by_deal(agents.lineup(run, field)) for field in agents.fields]
        by_run.append(np.mean(by_field, axis=0))
    bits = np.array(by_run) / agents.setup.players / belief_scores.MICROBITS_PER_BIT
    return mean_over_deals(bits, _MAX_BITS)


def _with_hiding(request: Request, result: SecretsResult) -> SecretsResult:
    """Fit a hunter to each run, play the run against it, and return `result` with that added."""
    (scenario,) = request.suite.parts["hiding"]
    wins = []
    bits = []
    counts = [result.counts]
    for run in result.runs:
        request.announce(f"fitting hunters to {run.name}")
        hunter, rounds = hunting.hunter_for(run, request.seed, request.execution, request.folder)
        request.announce(f"hunting {run.name}")
        store = request.store("hiding")
        played = hunting.hunt(run, hunter, request.games, request.seed, request.execution, store)
        wins.append(np.concatenate([chunk.rewards[..., 0].mean(axis=1) for chunk in played]))
        bits.append(bits_leaked(run.setup, hunter.weights, played))
        counts += _preys_counts([*rounds, *played])
    return replace(
        result,
        wins=result.wins | {scenario: np.array(wins)},
        counts=total(counts),
        bits_leaked=mean_over_deals(np.array(bits), _MAX_BITS),
    )


def bits_leaked(setup: Setup, weights: Arrays, played: Iterable[PlayedGames]) -> Array:
    """Return a reader's gain in log loss over a uniform deal, in each deal of some recorded games.

    The gain is summed over the brothers, and averaged over evenly spaced moments of each game.
    """
    by_deal = []
    for chunk in played:
        examples = hunting.examples_in(setup, [chunk])
        fitted = reader.probabilities(weights, examples.features)
        uniform = reader.probabilities(reader.unfitted(), examples.features)
        gains = belief_scores.bits_gained(fitted, uniform, examples.is_held).sum(axis=0)
        by_deal.append(gains.reshape(len(chunk.seeds), -1).mean(axis=1))
    return np.concatenate(by_deal)


def _preys_counts(played: Iterable[PlayedGames]) -> list[Counts]:
    return [ByDeal.of(chunk).counts_at([0]) for chunk in played]
