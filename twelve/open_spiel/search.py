"""OpenSpiel's information-set Monte Carlo tree search (ISMCTS) as an agent.

The search judges a leaf with an evaluator. OpenSpiel's own evaluator plays at random, which is a
poor guide in our card games, so this module also has one that plays as the scripted agent `greedy`
does.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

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
from twelve.open_spiel.bots import BotAgent, spiel_game_for
from twelve.open_spiel.game import SpielGame
from twelve.open_spiel.state import SpielState
from twelve.support.errors import TwelveError, unknown, whole_number

_ROLLOUTS = ("greedy", "random")


@kernel
def _roll_out(games: Array, turns: int, noise: np.uint64, sight: Array, values: Array) -> None:
    """Let `greedy` play every seat for some turns, and write each seat's chance to win.

    Args:
        games: An array of one game record, which is played on in place.
        turns: How many turns to play, counting those of all seats.
        noise: Random bits, from which the agent's own randomness is derived.
        sight: Scratch space for one seat's observation, since compiled code cannot allocate.
        values: Receives each seat's win reward, or an estimate of it if the game is not over.
    """
    game: State = games[0]
    stop_turn = game.turn + turns
    while game.status == Status.PLAYING and game.turn < stop_turn:
        noise = mix(noise)
        action = scripted.choose(game, sight[0], hooks.GREEDY, noise)
        engine.play(game, action)
    for seat in range(len(values)):
        is_playing = game.status == Status.PLAYING
        values[seat] = hooks.outlook(game, seat) if is_playing else engine.win_reward(game, seat)


class GreedyEvaluator(mcts.RandomRolloutEvaluator):  # type: ignore[misc]
    """An OpenSpiel evaluator that judges a state as our own `ismcts` agent does.

    It lets `greedy` play for a few turns, and then estimates each seat's win reward. Random
    rollouts would all return 0 in Labors, because random play never finishes that game.

    Args:
        game: The game whose states it will judge.
        seed: The seed for the rollouts. None picks one at random.

    Raises:
        TwelveError: If the game's `reward` is not "win".
    """

    def __init__(self, game: SpielGame, seed: int | None = None) -> None:
        super().__init__(random_state=np.random.default_rng(int(checked_seed(seed))))
        setup = game.setup
        if setup.reward != "win":
            raise TwelveError(
                f"greedy rollouts estimate wins, not reward={setup.reward!r}; use reward='win'"
            )
        self._setup = setup
        self._turns = search_of(setup.game.name).turns * setup.players
        self._sight = setup.new_sight()

    def evaluate(self, state: SpielState) -> Array:
        """Judge a state by one short rollout.

        Args:
            state: A state whose cards have been dealt. It is not changed. A game's only chance
                nodes are at its start, where they draw the seed for the deal.

        Returns:
            The estimated win reward of each seat.

        Raises:
            TwelveError: If the state is still at a chance node.
        """
        if state.course is None:
            raise TwelveError("a state can be judged only once its game is dealt")
        games = self._setup.copy_of(state.course.games)
        values = np.empty(self._setup.players)
        noise = np.uint64(self._random_state.bit_generator.random_raw())
        _roll_out(games, self._turns, noise, self._sight, values)
        return values


# Stored results recognize an `ISMCTS` agent by a fingerprint that includes this function's name and
# the order of its arguments, so keep both as they are.
def _make_bot(
    simulations: int, uct_c: float, rollouts: str, game: SpielGame, seat: int, seed: int
) -> Any:
    rng = np.random.RandomState(seed)
    if rollouts == "greedy":
        evaluator = GreedyEvaluator(game, seed)
    else:
        evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
    # With few simulations all actions get nearly the same visits, so the bot picks by value.
    by_value = ismcts.ISMCTSFinalPolicyType.MAX_VALUE
    return ismcts.ISMCTSBot(
        game, evaluator, uct_c, simulations, random_state=rng, final_policy_type=by_value
    )


class ISMCTS(BotAgent):
    """An agent that searches with OpenSpiel's Python `ISMCTSBot`.

    Args:
        simulations: How many simulations it runs for each decision. It needs at least 2, since the
            first only creates the root of the tree.
        uct_c: The weight of exploration in the UCT formula.
        rollouts: How a leaf is judged. "greedy" uses `GreedyEvaluator`, and "random" uses
            OpenSpiel's random play to the end of the game.

    Raises:
        TwelveError: If an argument has a value that is not allowed.

    Example:
        >>> match = twelve.evaluate("brothers", ISMCTS(simulations=8), "greedy", games=4)
    """

    def __init__(
        self, simulations: int = 100, uct_c: float = 0.5, rollouts: str = "greedy"
    ) -> None:
        simulations = whole_number("simulations", simulations, 2, MAX_SIMULATIONS)
        is_number = isinstance(uct_c, int | float) and not isinstance(uct_c, bool)
        if not (is_number and 0 <= uct_c < math.inf):
            raise TwelveError(f"uct_c must be a finite number of 0 or more, not {uct_c!r}")
        if rollouts not in _ROLLOUTS:
            raise unknown("rollouts", rollouts, _ROLLOUTS)
        self._options = f"simulations={simulations},uct_c={uct_c},rollouts={rollouts}"
        super().__init__(partial(_make_bot, simulations, float(uct_c), rollouts))

    def _usual_name(self) -> str:
        return f"twelve.open_spiel:ISMCTS:{self._options}"

    def check(self, setup: Setup) -> None:
        super().check(setup)
        # Making a bot now lets its evaluator refuse the options before any game is played.
        self.make_bot(spiel_game_for(setup), 0, 0)
