"""The `pyspiel.Game` for the card games Labors and Brothers, and its registration with OpenSpiel.

Each instance stands for one setup, which is a game with its player count and options.
"""

from functools import partial
from typing import Any

import pyspiel
from pyspiel import GameType

from twelve.envs.core.chance import checked_seed
from twelve.envs.options import Setup
from twelve.open_spiel.limits import LIMITS
from twelve.open_spiel.observers import Observer, RecallingObserver
from twelve.open_spiel.parameters import default_parameters, parameters_of, setup_of
from twelve.open_spiel.state import BYTE_VALUES, SEED_BYTES, SpielState
from twelve.support.errors import TwelveError

# OpenSpiel counts a game's moves in 32 bits, and that includes the chance nodes that draw the seed.
_MAX_DECISIONS = 2**31 - 1 - SEED_BYTES


def _is_zero_sum(setup: Setup) -> bool:
    """Return whether the rewards always sum to zero.

    With `reward="win"` the sum is never constant. Even in Labors, whose winners share a reward of
    1, a game that reaches the turn limit pays nobody.
    """
    return setup.reward == "margin" and setup.players == 2


def _game_type(setup: Setup) -> Any:
    game = setup.game
    utility = GameType.Utility.ZERO_SUM if _is_zero_sum(setup) else GameType.Utility.GENERAL_SUM
    reward_model = GameType.RewardModel.REWARDS if setup.shaping else GameType.RewardModel.TERMINAL
    return GameType(
        short_name=f"twelve_{game.name}",
        long_name=game.title,
        dynamics=GameType.Dynamics.SEQUENTIAL,
        chance_mode=GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=GameType.Information.IMPERFECT_INFORMATION,
        utility=utility,
        reward_model=reward_model,
        max_num_players=game.player_counts[-1],
        min_num_players=game.player_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=default_parameters(game.name),
    )


def _game_info(setup: Setup) -> Any:
    limits = LIMITS[setup.game.name](setup)
    turn_limit = _MAX_DECISIONS // limits.decisions_per_turn
    if setup.max_turns > turn_limit:
        raise TwelveError(
            f"max_turns must be at most {turn_limit} in OpenSpiel, not {setup.max_turns}"
        )
    min_utility, max_utility = limits.utility_range(setup.reward)
    return pyspiel.GameInfo(
        num_distinct_actions=setup.action_count,
        max_chance_outcomes=BYTE_VALUES,
        num_players=setup.players,
        min_utility=min_utility,
        max_utility=max_utility,
        utility_sum=0.0 if _is_zero_sum(setup) else None,
        max_game_length=setup.max_turns * limits.decisions_per_turn,
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """The game that `pyspiel.load_game` returns for `twelve_labors` or `twelve_brothers`.

    Args:
        game: "labors" or "brothers".
        parameters: The options of `twelve.env`, as OpenSpiel parameters. Any may be left out.

    Attributes:
        setup: The game with its player count and options, as the rest of this package has it.

    Raises:
        TwelveError: If a parameter has a value that is not allowed.
    """

    def __init__(self, game: str, parameters: dict[str, Any]) -> None:
        setup = setup_of(game, parameters)
        self.setup = setup
        super().__init__(_game_type(setup), _game_info(setup), parameters_of(setup))

    def new_initial_state(self) -> SpielState:
        """Return a state at the first of the chance nodes that draw the game's seed."""
        return SpielState(self)

    def deal(self, seed: int | None = None) -> SpielState:
        """Start the game that `env.reset(seed=seed)` deals.

        Args:
            seed: Decides every shuffle and die. None picks a seed at random.

        Returns:
            The state at the game's first decision, after all the chance nodes.

        Raises:
            TwelveError: If the seed is not a whole number from 0 to 2**64 - 1.
        """
        state = self.new_initial_state()
        for byte in int(checked_seed(seed)).to_bytes(SEED_BYTES):
            state.apply_action(byte)
        return state

    def max_chance_nodes_in_history(self) -> int:
        """Return the number of chance nodes in a game, which is one for each byte of the seed."""
        return SEED_BYTES

    def make_py_observer(
        self, iig_obs_type: Any = None, params: dict[str, Any] | None = None
    ) -> Observer | RecallingObserver | None:
        """Return an observer of what one seat knows. OpenSpiel calls this.

        Args:
            iig_obs_type: A `pyspiel.IIGObservationType`, or None for the usual observation.
            params: Must be empty, since the observers take no parameters.

        Returns:
            An observer, with perfect recall if the type asks for that. Only the public information
            together with one seat's private information is offered. Other types get None.

        Raises:
            TwelveError: If there are `params`.
        """
        if isinstance(iig_obs_type, dict):
            # For the default type, OpenSpiel's C++ passes the parameters as the only argument.
            params = iig_obs_type
            iig_obs_type = None
        if params:
            raise TwelveError(f"the observers take no parameters, but got {params}")
        if iig_obs_type is None:
            return Observer(self.setup)
        is_for_one_seat = iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if not (iig_obs_type.public_info and is_for_one_seat):
            return None
        return RecallingObserver() if iig_obs_type.perfect_recall else Observer(self.setup)

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling would drop `setup`.
        return SpielGame, (self.setup.game.name, self.get_parameters())


# OpenSpiel drops its references to the loaders after Python has shut down, and crashes if that
# frees one. This list keeps them alive.
_loaders: list[Any] = []


def register_games() -> None:
    """Make both games available to `pyspiel.load_game`."""
    for name in LIMITS:
        loader = partial(SpielGame, name)
        _loaders.append(loader)
        pyspiel.register_game(_game_type(Setup(name)), loader)
