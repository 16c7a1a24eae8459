"""Search that improves on a trained policy, using its logits, its value and a learned belief.

The belief is a network that guesses the opponents' hidden cards. The policy's few best actions are
the candidates. All are played in the same worlds with the same dice, where a world is a copy of the
game whose hidden cards are dealt afresh from the belief. The policy then plays every seat until the
searcher's next turn, and its value judges the result. A candidate replaces the policy's first
choice only if its measured gain in return, converted to logits, exceeds the gap between their
logits.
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

_MAX_CANDIDATES = 3
_MIN_SIMULATIONS = 2 * _MAX_CANDIDATES  # a variance needs two worlds for each candidate
MAX_SIMULATIONS = 10**5
_MAX_TURNS = 10**6
_MAX_LOGIT_GAP = 6.0  # an action that is this far below the best logit is not a candidate
_LOGITS_PER_WIN = 1000.0  # so a sure gain of 0.001 in the win rate is worth one logit


@kernel
def deal_worlds(game: Array, priors: Array, noise: np.uint64, worlds: Array, count: int) -> None:
    """Deal `count` worlds that agree with what the seat to move in `game[0]` knows.

    They are repeated until `worlds` is full, so that every candidate gets the same ones.
    """
    for index in range(count):
        world: State = worlds[index]
        copy_record(game[0], world)
        engine.resample(world, world.seat, derive(noise, index))
        hooks.make_plausible(world, world.seat, priors)
        for repeat in range(index + count, len(worlds), count):
            copy_record(world, worlds[repeat])


@kernel
def _step(
    worlds: Array, rows: Array, actions: Array, seat: int, last_turn: int, noise: Array
) -> int:
    """Play one action in each of `worlds[rows]`, and return how many simulations are unfinished.

    A simulation is finished when its game is over, or when `seat` is to move after `last_turn`.
    The unfinished ones are moved to the front of `rows`, and `noise` receives the random bits for
    their next actions.
    """
    unfinished = 0
    for index in range(len(rows)):
        world: State = worlds[rows[index]]
        engine.play(world, actions[index])
        if world.status == Status.PLAYING and (world.seat != seat or world.turn <= last_turn):
            rows[unfinished] = rows[index]
            # Copies of a world get the same random bits while their generators are in the same
            # state, so that luck affects the candidates alike.
            noise[unfinished] = derive(world.stream, world.seat)
            unfinished += 1
    return unfinished


class GuidedSearch(BuiltIn):
    """The agent that a name like `champion:search=true` stands for.

    Args:
        policy: The trained policy that proposes the candidates and plays the simulations.
        belief: The weights of the belief network, from which the worlds are dealt.
        simulations: The budget for one decision, which is shared among the candidates.
        turns: The length of a simulation, in rounds of one turn for each seat.

    Raises:
        TwelveError: If `simulations` or `turns` is out of range.
    """

    games_at_once = 8

    def __init__(
        self, policy: Policy, belief: Mapping[str, Array], simulations: int, turns: int
    ) -> None:
        super().__init__(policy.name, policy.game)
        self.policy = policy
        self.belief = dict(belief)
        self.trained_on = policy.trained_on
        self.runs_users_code = policy.runs_users_code
        self.simulations = whole_number("search", simulations, _MIN_SIMULATIONS, MAX_SIMULATIONS)
        self.turns = whole_number("turns", turns, 1, _MAX_TURNS)

    def check(self, setup: Setup) -> None:
        self.policy.check(setup)

    def identity(self) -> str:
        shaping = getattr(self.policy, "shaping", None)
        search_digest = digest(self.belief, self.simulations, self.turns, shaping)
        return f"{self.policy.identity()}/search-{search_digest[:8]}"

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        observations, action_masks = observe_rows(setup, games, rows)
        # The best action's logit is 0, and an illegal action's is -inf.
        logits = self.policy.checked(setup, observations, action_masks).table(setup.action_count)
        priors = beliefs(setup, self.belief, observations).priors
        actions: Array = logits.argmax(axis=1)
        prior_variance = search_of(setup.game.name).typical_gain ** 2
        for index, row in enumerate(rows.tolist()):
            candidates = np.argsort(-logits[index], kind="stable")[:_MAX_CANDIDATES]
            candidates = candidates[logits[index, candidates] > -_MAX_LOGIT_GAP]
            if len(candidates) < 2:
                continue
            game = games[row : row + 1]
            returns = self._simulate(setup, game, candidates, priors[index], noise[index])
            gains = returns - returns[0]  # over the policy's first choice, world by world
            # Shrink each mean gain toward 0, as the posterior mean under a normal prior does.
            sampling_variance = gains.var(axis=1, ddof=1) / gains.shape[1]
            shrinkage = prior_variance / (prior_variance + sampling_variance)
            evidence = _LOGITS_PER_WIN * shrinkage * gains.mean(axis=1)
            actions[index] = candidates[np.argmax(logits[index, candidates] + evidence)]
        return actions

    def _simulate(
        self, setup: Setup, game: Array, candidates: Array, priors: Array, noise: np.uint64
    ) -> Array:
        """Return the searcher's estimated return, in wins, with shape (candidates, worlds)."""
        seat = int(game["seat"][0])
        last_turn = int(game["turn"][0]) + self.turns * setup.players - 1
        world_count = self.simulations // len(candidates)
        worlds = setup.new_games(world_count * len(candidates))
        deal_worlds(game, priors, noise, worlds, world_count)

        rows = np.arange(len(worlds))
        actions = candidates.repeat(world_count)
        policy_noise = np.empty(len(worlds), np.uint64)
        while unfinished := _step(worlds, rows, actions, seat, last_turn, policy_noise):
            rows = rows[:unfinished]
            actions = self.policy.decide(setup, worlds, rows, policy_noise[:unfinished])
        return self.policy.worths(setup, worlds, seat).reshape(len(candidates), world_count)
