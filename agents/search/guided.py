"""Search on what a policy has learned: its logits as the prior, its value and a learned belief.

The few actions that the policy takes seriously are all played in the same worlds, with the same
dice. The policy plays every seat until the searcher's next turn, and its value judges the result.
An action replaces the policy's favorite only if the evidence outweighs the gap in their logits.
"""

from collections.abc import Mapping

import numpy as np

from twelve.agents import hooks
from twelve.agents.base import BuiltIn
from twelve.agents.identity import digest
from twelve.agents.neural.belief import beliefs
from twelve.agents.neural.policy import Policy
from twelve.agents.roster import search_of
from twelve.envs.core import engine
from twelve.envs.core.chance import derive
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import copy_record
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.support.errors import whole_number

MAX_SIMULATIONS = 10**5
_CANDIDATES = 3
_WIDEST_GAP = 6.0  # in logits, between a candidate and the favorite
_LOGITS_FOR_A_WIN = 1000.0  # what a gain that is known for sure counts beside the logits


@kernel
def _deal(known: Array, priors: Array, noise: np.uint64, worlds: Array, count: int) -> None:
    """Deal `count` worlds around the mover's knowledge, and repeat them to fill `worlds`."""
    for index in range(count):
        world: State = worlds[index]
        copy_record(known[0], world)
        engine.resample(world, world.seat, derive(noise, index))
        hooks.make_plausible(world, world.seat, priors)
        for again in range(index + count, len(worlds), count):
            copy_record(world, worlds[again])


@kernel
def _play(
    worlds: Array, rows: Array, actions: Array, seat: int, last_turn: int, noise: Array
) -> int:
    """Play on, and move the rows that go on further to the front. Returns their number."""
    count = 0
    for index in range(len(rows)):
        world: State = worlds[rows[index]]
        engine.play(world, actions[index])
        if world.status == Status.PLAYING and (world.seat != seat or world.turn <= last_turn):
            # Copies of a world share this noise, wherever their play has not parted.
            rows[count], noise[count] = rows[index], derive(world.stream, world.seat)
            count += 1
    return count


class GuidedSearch(BuiltIn):
    """`simulations` is one decision's budget. `belief` holds the weights that deal its worlds."""

    games_at_once = 8

    def __init__(
        self, policy: Policy, belief: Mapping[str, Array], simulations: int, turns: int
    ) -> None:
        super().__init__(policy.name, policy.game)
        self.policy, self.belief, self.trained_on = policy, dict(belief), policy.trained_on
        self.runs_users_code = policy.runs_users_code
        self.simulations = whole_number("search", simulations, _CANDIDATES * 2, MAX_SIMULATIONS)
        self.turns = whole_number("turns", turns, 1, 10**6)

    def check(self, setup: Setup) -> None:
        self.policy.check(setup)

    def identity(self) -> str:
        settings = self.simulations, self.turns, getattr(self.policy, "shaping", None)
        return f"{self.policy.identity()}/search-{digest(self.belief, *settings)[:8]}"

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        observations, masks = observe_rows(setup, games, rows)
        logits = self.policy.checked(setup, observations, masks).table(setup.action_count)
        priors = beliefs(setup, self.belief, observations).priors
        actions: Array = logits.argmax(axis=1)
        usual_square = search_of(setup.game.name).usual_gain ** 2
        for index, row in enumerate(rows.tolist()):
            candidates = np.argsort(-logits[index], kind="stable")[:_CANDIDATES]
            candidates = candidates[logits[index, candidates] > -_WIDEST_GAP]
            if len(candidates) > 1:
                game = games[row : row + 1]
                worths = self._simulate(setup, game, candidates, priors[index], noise[index])
                gains = worths - worths[0]
                # A measured gain is believed less, the noisier it is beside the usual gain.
                trust = usual_square / (usual_square + gains.var(axis=1, ddof=1) / gains.shape[1])
                evidence = _LOGITS_FOR_A_WIN * trust * gains.mean(axis=1)
                actions[index] = candidates[np.argmax(logits[index, candidates] + evidence)]
        return actions

    def _simulate(
        self, setup: Setup, game: Array, candidates: Array, priors: Array, noise: np.uint64
    ) -> Array:
        """What each candidate turned out to be worth in each world."""
        count, seat = self.simulations // len(candidates), int(game["seat"][0])
        worlds = setup.new_games(count * len(candidates))
        _deal(game, priors, noise, worlds, count)
        rows, luck = np.arange(len(worlds)), np.empty(len(worlds), np.uint64)
        last_turn = int(game["turn"][0]) + self.turns * setup.players - 1
        actions = candidates.repeat(count)
        while going_on := _play(worlds, rows, actions, seat, last_turn, luck):
            rows = rows[:going_on]
            actions = self.policy.decide(setup, worlds, rows, luck[:going_on])
        return self.policy.worths(setup, worlds, seat).reshape(len(candidates), count)
