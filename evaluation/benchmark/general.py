"""Plays a game's general suite, which measures an agent's strength against several fields.

A field is the opponents in all the other seats. The core scenarios share the usual player count and
options, and each transfer scenario has its own. A lineup is the agents of one game, and a run is
the agent from one training seed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from twelve.agents.asking import AgentError
from twelve.agents.notes import total
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.benchmark.lineups import LoadedAgents, Request
from twelve.evaluation.benchmark.results import GeneralResult
from twelve.evaluation.comparisons import difference
from twelve.evaluation.entrants import Entrant
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.statistics.intervals import Estimate, win_rate
from twelve.evaluation.tallies import ByDeal, counts_of_agents
from twelve.support.errors import TwelveError

_SELF_PLAY_GAMES = 200  # Only a few, since copies of an agent may stall until the turn limit.


def play_general(
    request: Request, agents: LoadedAgents, entrants: list[Entrant], transfer: bool
) -> list[GeneralResult]:
    """Return a result for each agent or training method. `agents` are loaded for the core."""
    results = _play_core(request, agents, entrants)
    if transfer:
        for name in request.suite.parts["transfer"]:
            request.announce(f"playing {name}")
            for index, entrant in enumerate(entrants):
                results[index] = _with_transfer(request, name, entrant, results[index])
    return results


def _play_core(
    request: Request, agents: LoadedAgents, entrants: list[Entrant]
) -> list[GeneralResult]:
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
            for scenario_name, scenario in request.suite.parts["core"].items()
        }
        result = GeneralResult(request.suite, name, runs, wins, counts_of_agents(runs, played))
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
    request: Request, name: str, entrant: Entrant, result: GeneralResult
) -> GeneralResult:
    """Play the transfer scenario `name`, and return `result` with it added.

    The agent has got through the core scenarios, so a failure here means that it cannot play this
    setup. That is reported in the result, and is not raised.
    """
    scenario = request.suite.scenarios[name]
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
