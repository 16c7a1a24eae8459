"""OpenSpiel's game: what it declares of a table, and its registration."""

from functools import partial
from typing import Any

import pyspiel

from twelve.envs.core.chance import checked_seed
from twelve.envs.options import Setup
from twelve.open_spiel import parameters
from twelve.open_spiel.limits import LIMITS
from twelve.open_spiel.observers import Observer, RecallingObserver
from twelve.open_spiel.state import BYTE_VALUES, SEED_BYTES, SpielState
from twelve.support.errors import TwelveError

_MOST_MOVES = 2**31 - 1 - SEED_BYTES  # OpenSpiel counts them in 32 bits


def _is_zero_sum(setup: Setup) -> bool:
    """Win rewards have no constant sum even in Labors, where a game that is cut off pays nobody."""
    return setup.reward == "margin" and setup.players == 2


def _game_type(setup: Setup) -> Any:
    kinds, game = pyspiel.GameType, setup.game
    return kinds(
        short_name=f"twelve_{game.name}",
        long_name=game.title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if _is_zero_sum(setup) else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.REWARDS if setup.shaping else kinds.RewardModel.TERMINAL,
        max_num_players=game.player_counts[-1],
        min_num_players=game.player_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=parameters.specification(game.name),
    )


def _game_info(setup: Setup) -> Any:
    limits = LIMITS[setup.game.name](setup)
    if setup.max_turns > (most := _MOST_MOVES // limits.decisions_a_turn):
        raise TwelveError(f"max_turns must be at most {most} in OpenSpiel, not {setup.max_turns}")
    lowest, highest = limits.utilities(setup.reward)
    return pyspiel.GameInfo(
        num_distinct_actions=setup.action_count,
        max_chance_outcomes=BYTE_VALUES,
        num_players=setup.players,
        min_utility=lowest,
        max_utility=highest,
        utility_sum=0.0 if _is_zero_sum(setup) else None,
        max_game_length=setup.max_turns * limits.decisions_a_turn,
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """What `pyspiel.load_game` returns for one of our games. `setup` is its table."""

    def __init__(self, game: str, given: dict[str, Any]) -> None:
        self.setup = setup = parameters.setup_of(game, given)
        super().__init__(_game_type(setup), _game_info(setup), parameters.parameters_of(setup))

    def new_initial_state(self) -> SpielState:
        return SpielState(self)

    def deal(self, seed: int | None = None) -> SpielState:
        """The state after the chance nodes, in the game that `env.reset(seed=seed)` deals."""
        state = self.new_initial_state()
        for byte in int(checked_seed(seed)).to_bytes(SEED_BYTES):
            state.apply_action(byte)
        return state

    def max_chance_nodes_in_history(self) -> int:
        return SEED_BYTES

    def make_py_observer(
        self, kind: Any = None, params: dict[str, Any] | None = None
    ) -> Observer | RecallingObserver | None:
        """As OpenSpiel asks, `None` for a kind that is not offered: all but one seat's own."""
        if isinstance(kind, dict):  # from C++, the default kind comes as the parameters alone
            kind, params = None, kind
        if params:
            raise TwelveError(f"the observers take no parameters, but got {params}")
        if kind is None:
            return Observer(self.setup)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        return RecallingObserver() if kind.perfect_recall else Observer(self.setup)

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling would drop `setup`.
        return SpielGame, (self.setup.game.name, self.get_parameters())


# OpenSpiel lets go of its loaders after Python has shut down, and crashes if that frees one.
_loaders: list[Any] = []


def register_games() -> None:
    for name in LIMITS:
        _loaders.append(partial(SpielGame, name))
        pyspiel.register_game(_game_type(Setup(name)), _loaders[-1])
