"""OpenSpiel's Python ISMCTS as an agent, and an evaluator that gives it something to go on."""

import math
from functools import partial
from typing import Any

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

from twelve.agents import hooks, scripted
from twelve.agents.roster import search_of
from twelve.agents.search.ismcts import MAX_SIMULATIONS
from twelve.envs.core import engine
from twelve.envs.core.chance import checked_seed, mix
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.open_spiel.bots import BotAgent, game_at
from twelve.open_spiel.game import SpielGame
from twelve.open_spiel.state import SpielState
from twelve.support.errors import TwelveError, unknown, whole_number

_ROLLOUTS = ("greedy", "random")


@kernel
def _roll_out(worlds: Array, turns: int, noise: np.uint64, sight: Array, values: Array) -> None:
    world: State = worlds[0]
    last_turn = world.turn + turns
    while world.status == Status.PLAYING and world.turn < last_turn:
        noise = mix(noise)
        engine.play(world, scripted.choose(world, sight[0], hooks.GREEDY, noise))
    for seat in range(len(values)):
        is_playing = world.status == Status.PLAYING
        values[seat] = hooks.outlook(world, seat) if is_playing else engine.win_reward(world, seat)


class GreedyEvaluator(mcts.RandomRolloutEvaluator):  # type: ignore[misc]
    """Judges a state as our `ismcts` does: a few turns of `greedy`, and then an estimate of each
    seat's win reward. Random play never finishes Labors, so random rollouts there all return 0."""

    def __init__(self, game: SpielGame, seed: int | None = None) -> None:
        super().__init__(random_state=np.random.default_rng(int(checked_seed(seed))))
        self._setup = setup = game.setup
        if setup.reward != "win":
            raise TwelveError(f"greedy rollouts estimate wins, not reward={setup.reward!r}")
        search = search_of(setup.game.name)
        self._turns, self._sight = search.turns * setup.players, setup.new_sight()

    def evaluate(self, state: SpielState) -> Array:
        if state.course is None:
            raise TwelveError("a state can be judged only once its game is dealt")
        worlds, values = self._setup.copy_of(state.course.games), np.empty(self._setup.players)
        noise = np.uint64(self._random_state.bit_generator.random_raw())
        _roll_out(worlds, self._turns, noise, self._sight, values)
        return values


def _make_bot(
    simulations: int, uct_c: float, rollouts: str, game: SpielGame, seat: int, seed: int
) -> Any:
    random = np.random.RandomState(seed)
    if rollouts == "greedy":
        evaluator = GreedyEvaluator(game, seed)
    else:
        evaluator = mcts.RandomRolloutEvaluator(random_state=random)
    # On a small budget the visits come out nearly even, and say less than the values.
    best = ismcts.ISMCTSFinalPolicyType.MAX_VALUE
    return ismcts.ISMCTSBot(
        game, evaluator, uct_c, simulations, random_state=random, final_policy_type=best
    )


class ISMCTS(BotAgent):
    """OpenSpiel's `ISMCTSBot`. `rollouts` is "greedy" for `GreedyEvaluator`, or "random" for
    OpenSpiel's own rollouts to the game's end. `uct_c` weighs exploration."""

    def __init__(
        self, simulations: int = 100, uct_c: float = 0.5, rollouts: str = "greedy"
    ) -> None:
        # The bot's first simulation only opens the root.
        simulations = whole_number("simulations", simulations, 2, MAX_SIMULATIONS)
        if isinstance(uct_c, bool) or not (
            isinstance(uct_c, int | float) and 0 <= uct_c < math.inf
        ):
            raise TwelveError(f"uct_c must be a finite number of 0 or more, not {uct_c!r}")
        if rollouts not in _ROLLOUTS:
            raise unknown("rollouts", rollouts, _ROLLOUTS)
        self._options = f"simulations={simulations},uct_c={uct_c},rollouts={rollouts}"
        super().__init__(partial(_make_bot, simulations, float(uct_c), rollouts))

    def _usual_name(self) -> str:
        return f"twelve.open_spiel:ISMCTS:{self._options}"

    def check(self, setup: Setup) -> None:
        super().check(setup)
        self.make_bot(game_at(setup), 0, 0)  # its evaluator may refuse the table
