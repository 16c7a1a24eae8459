"""Has an agent, the reviewer, go over a recorded game and list the moves that cost the most.

A move's cost is the chance of winning that it gives up against the reviewer's choice. A decision's
step is the number of actions that came before it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twelve.agents.base import Agent
from twelve.agents.notes import Counts
from twelve.agents.review.costs import action_chances, costs_of
from twelve.agents.review.win_chance import has_win_chances
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.page.opinions import Onlooker, Opinion
from twelve.page.players import HUMAN
from twelve.page.recorded import Recorded

MIN_COST = 0.01  # A move that costs less is not listed as a mistake.
_DECIMALS = 4  # Rounding keeps a page small.


class Findings(NamedTuple):
    """What a reviewer found.

    Attributes:
        opinions: Its opinion of each decision that it reviewed, by step.
        mistakes: The cost of each mistake by its step, with the costliest first.
        counts: What it counted while reviewing, such as a chat model's calls.
    """

    opinions: dict[int, Opinion]
    mistakes: dict[int, float]
    counts: Counts


def review_game(replay: Recorded, reviewer: Agent, seats: Sequence[int]) -> Findings:
    """Review the decisions of these seats. If a person played in one, review only theirs."""
    people = [seat for seat in seats if replay.agents and replay.agents[seat] == HUMAN]
    onlooker = Onlooker(reviewer, replay, people or seats)
    opinions = onlooker.opinions_on(replay.actions)
    games = replay.setup.copy_of(replay.game_records(), np.array(list(opinions), np.int64))
    priced = with_costs(list(opinions.values()), replay.setup, games)
    opinions = dict(zip(opinions, priced, strict=True))
    return Findings(opinions, _mistakes(replay, opinions, games), onlooker.counts())


def with_costs(opinions: Sequence[Opinion], setup: Setup, games: Array) -> list[Opinion]:
    """Add the actions' costs to each opinion, given the game record of its decision.

    A game that has no network for the chance of winning gets none.
    """
    if not has_win_chances(setup.game.name):
        return list(opinions)
    chances = action_chances(setup, games)
    costs = costs_of(chances, np.array([opinion.action for opinion in opinions], np.int64))
    priced = []
    for row, opinion in enumerate(opinions):
        legal_costs = costs[row, ~np.isnan(costs[row])].round(_DECIMALS).tolist()
        chance = round(float(chances[row, opinion.action]), _DECIMALS)
        priced.append(opinion._replace(costs=legal_costs, chance_after=chance))
    return priced


def _mistakes(replay: Recorded, opinions: Mapping[int, Opinion], games: Array) -> dict[int, float]:
    costs = {}
    for (step, opinion), game in zip(opinions.items(), games, strict=True):
        if opinion.costs is not None:
            taken = game["legal_actions"].tolist().index(replay.actions[step])
            costs[step] = opinion.costs[taken]
    costliest_first = sorted(costs, key=lambda step: -costs[step])
    return {step: costs[step] for step in costliest_first if costs[step] >= MIN_COST}
