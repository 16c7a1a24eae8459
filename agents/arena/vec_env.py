"""A Stable-Baselines3 (SB3) `VecEnv` that steps all of its games together in compiled code.

SB3 sees many envs, but there is one object. Env i is row i of the arrays in a `GameRunner`.
"""

import math
import time
import warnings
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from twelve.agents.arena.attributes import OptionAttributes
from twelve.agents.arena.runner import CALLER, NO_ACTION, GameRunner
from twelve.agents.arena.seating import Opponents
from twelve.envs import observing
from twelve.envs.aec import EVERYTHING
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, first_seeds
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import MAX_BATCH, Setup
from twelve.envs.render import window
from twelve.envs.render.narration import seat_names
from twelve.envs.render.scene import Scene
from twelve.envs.starts import Starts
from twelve.envs.stepping import checked_actions
from twelve.support.errors import TwelveError, unknown, whole_number

# What SB3 may ask of a single env, besides the game's options.
_METHODS = ("action_masks", "state", "render", "get_wrapper_attr", "set_wrapper_attr")
_SETTABLE_ATTRIBUTES = ("opponents", "shaping", "render_mode", "viewer")
_SHARED_ATTRIBUTES = (
    "observation_space",
    "action_space",
    "state_space",
    "action_names",
    "observation_layout",
    "state_layout",
    "observation_scales",
    "setup",
    "metadata",
    *_SETTABLE_ATTRIBUTES,
)
_MONITOR_DECIMALS = 6  # SB3's `Monitor` rounds an episode's return and time to this.


class TwelveVecEnv(OptionAttributes, VecEnv):
    """Many games, each with one learner against fixed opponents. `twelve.vec_env` makes one.

    The learner takes a random seat in each game, and the opponents play inside `step`. A game that
    ends is replaced at once. The class behaves as a `DummyVecEnv` of Gymnasium envs in `Monitor`
    wrappers does. A call for which it cannot imitate that behavior raises an error.

    Args:
        game: "labors" or "brothers".
        num_envs: The number of games that are played at once.
        opponents: One agent for all the other seats; a list of agents for those seats, starting on
            the learner's left; or a dict from agents to weights, from which one is drawn for each
            game.
        seed: The seed of all the games. By default one comes from the operating system.
        render_mode: "ansi", "rgb_array" or None.
        viewer: Whose view is rendered: a name such as "player_1", or "all" for every secret. By
            default it is the learner's.
        positions: Games in mid-play, as JSON, which are used one after another in place of newly
            dealt games. The learner then takes the seat whose decision it is.
        observation_dtype: "float32", or "uint8" for unscaled counts, which are faster and smaller.
            Multiplying those by `observation_scales` gives the floats.
        **options: The game's options, as in `twelve.env`, such as `players` and `reward`.

    Attributes:
        seats: The learner's seat in each game.
        shaping: The weight of the dense reward: 1 under `reward="shaped"`, and otherwise 0. It may
            be changed between steps.

    Raises:
        TwelveError: If an argument or an opponent is invalid.

    Example:
        >>> envs = twelve.vec_env("labors", num_envs=256, opponents="greedy", seed=0)
        >>> observations = envs.reset()
        >>> actions = envs.action_masks().argmax(axis=1)
        >>> observations, rewards, dones, infos = envs.step(actions)
    """

    render_modes = ("ansi", "rgb_array")

    def __init__(
        self,
        game: str,
        num_envs: int = 256,
        opponents: Opponents = "greedy",
        seed: int | None = None,
        render_mode: str | None = None,
        viewer: str | None = None,
        positions: Sequence[dict[str, Any]] | None = None,
        observation_dtype: DTypeLike = "float32",
        **options: Any,
    ) -> None:
        setup = Setup(game, **options)
        num_envs = whole_number("num_envs", num_envs, 1, MAX_BATCH)
        self.setup = setup
        self.opponents = opponents
        self.render_mode = render_mode
        self.viewer = viewer
        self.runner = GameRunner(setup, num_envs, self.seating.agents)
        self._starts = None if positions is None else Starts(setup, positions, num_envs)
        self.shaping = setup.shaping
        self.seats = self.runner.focal_seats

        self._dtype = observing.checked_dtype(observation_dtype)
        self.observation_scales = observing.observation_scales(setup, self._dtype)
        self.action_names = setup.game.action_names
        self.observation_layout = setup.game.layout.slices(setup.players)
        self.state_space = observing.state_space(setup)
        self.state_layout = observing.state_layout(setup)

        self._rows = np.arange(num_envs)
        self._episode_returns = np.zeros(num_envs)
        self._episode_lengths = np.zeros(num_envs, np.int64)
        self._start_time = time.time()
        self._seating_in_use = self.seating
        self._action_masks: Array | None = None  # It is None while no games are in progress.
        self._actions: Array | None = None  # `step_async` leaves them here for `step_wait`.
        # The seeds for the next reset. An env without a seed draws them only at its first reset,
        # so that copies of it deal different games.
        self._first_seeds: Array | None = None
        self._has_dealt = False
        if seed is not None:
            self.seed(seed)
        super().__init__(
            num_envs, setup.observation_space(self._dtype), spaces.Discrete(setup.action_count)
        )
        self.metadata = {**window.METADATA, "render_modes": list(self.render_modes)}

    def _check_assignment(self, name: str, value: object) -> None:
        super()._check_assignment(name, value)
        if name == "shaping" and not (isinstance(value, Real) and math.isfinite(value)):
            raise TwelveError(f"shaping must be a finite number, not {value!r}")

    # Starting games

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seed for the next `reset`.

        Env i derives its games from the pair (seed, i), and not from seed + i as in SB3, so that
        neighboring seeds share no games.

        Args:
            seed: An integer from 0 to 2**64 - 1. As in SB3, None draws one from NumPy's global
                generator.

        Returns:
            The seed of each env's first game, which deals the same game in the Gymnasium env.
        """
        seed = super().seed()[0] if seed is None else seed
        self._first_seeds = first_seeds(checked_seed(seed), len(self._rows))
        return list(self._first_seeds.tolist())

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Refuse reset options. To start from positions, pass them when you make the env.

        Args:
            options: SB3's options for the next reset, for all envs or as a list by env.

        Raises:
            TwelveError: Unless they are all empty.
        """
        options_by_env = options if isinstance(options, list) else [options]
        if any(options_by_env):
            raise TwelveError("the VecEnv takes no reset options; make it with positions=[...]")

    def reset(self) -> Array:
        """Start a new game in every env, and play each up to the learner's first decision.

        Returns:
            The learner's observations, of shape (num_envs, observation size).
        """
        if self._first_seeds is None and not self._has_dealt:
            self._first_seeds = first_seeds(checked_seed(None), self.num_envs)
        if self._first_seeds is not None:
            self.runner.seeds[:] = self._first_seeds
            if self._starts:
                self._starts.rewind()
        self._action_masks = None
        self._actions = None
        self._restart(self._rows, is_next_game=self._first_seeds is None)
        self._first_seeds = None
        self._has_dealt = True
        return self._observe()

    def _restart(self, rows: Array, is_next_game: bool) -> None:
        """Start games in `rows`. With `is_next_game`, each row first moves on to its next seed."""
        runner = self.runner
        if self.seating is not self._seating_in_use:
            self._admit_new_opponents()
        self._episode_returns[rows] = 0
        self._episode_lengths[rows] = 0
        while len(rows):
            self.seating.seat(rows, runner.seeds, is_next_game, runner.seated, self.seats)
            runner.deal(rows)
            if self._starts:
                self._load_positions(rows, self._starts)
            runner.play(rows)
            # With a tiny max_turns, a game can end before the learner has a decision.
            rows = rows[runner.games["status"][rows] != Status.PLAYING]
            is_next_game = True

    def _admit_new_opponents(self) -> None:
        """Give the runner the opponents that were assigned, and keep those that are still playing.

        `seating` numbers its agents from 0, so the earlier agents are renumbered to follow them.
        """
        runner = self.runner
        new_agents = self.seating.agents
        is_opponent = runner.seated != CALLER
        old_indices, renumbered = np.unique(runner.seated[is_opponent], return_inverse=True)
        old_agents = [runner.agents[index] for index in old_indices]
        runner.seated[is_opponent] = len(new_agents) + renumbered
        runner.agents = [*new_agents, *old_agents]
        self._seating_in_use = self.seating

    def _load_positions(self, rows: Array, starts: Starts) -> None:
        """Replace each game with its next position, and move the learner to the seat to move."""
        runner = self.runner
        for row in rows.tolist():
            start = starts.place(runner.games, row, runner.seeds[row])
            seat_to_move = runner.games["seat"][row]
            runner.seated[row] = np.roll(runner.seated[row], seat_to_move - self.seats[row])
            self.seats[row] = seat_to_move
            runner.journal.begin_at(row, start)
        self.setup.rotate_games(runner.games, rows, self.seats)

    # Observing

    def _observe(self) -> Array:
        observations, self._action_masks = self.observe_rows(self._rows)
        return observations

    def observe_rows(self, rows: Array) -> tuple[Array, Array]:
        """Return the learner's observations and action masks in some envs.

        A subclass may override this to change what the learner observes.

        Args:
            rows: The indices of the envs.
        """
        return observing.observe_rows(
            self.setup, self.runner.games, rows, self.seats[rows], self._dtype
        )

    def _require_games(self) -> Array:
        """Return the current action masks, or raise if no games are in progress."""
        if self._action_masks is None:
            raise TwelveError("no games are in progress; call reset() first")
        return self._action_masks

    def action_masks(self) -> Array:
        """Return 1 for each legal action of the learner, as int8 of shape (num_envs, actions)."""
        return self._require_games().copy()

    def state(self) -> Array:
        """Return a row with each game's true state, secrets included, for a centralized critic."""
        self._require_games()
        return observing.true_states(self.setup, self.runner.games)

    # Stepping

    def step_async(self, actions: Array) -> None:
        """Check the learner's actions, and keep them for `step_wait`. SB3's `step` calls both.

        Args:
            actions: One action for each env, as integers of shape (num_envs,).

        Raises:
            IllegalAction: If any is illegal, unless `on_illegal="terminate"`. None is played then.
            TwelveError: If the shape or type is wrong, or no games are in progress.
        """
        self._require_games()
        actions = checked_actions(self.setup, self.runner.games, actions)
        # Under on_illegal="terminate" the check accepts any number. Clipping keeps a very negative
        # one from being mistaken for the runner's code NO_ACTION.
        self._actions = actions.clip(NO_ACTION + 1)

    def step_wait(self) -> VecEnvStepReturn:
        """Play the learner's actions, and then the opponents' until the learner is to move again.

        Returns:
            `(observations, rewards, dones, infos)`, each with an entry for every env. Where a game
            has ended, the observation is the next game's first, and the info has SB3's
            `terminal_observation`, `episode` and `TimeLimit.truncated`. It also has `win` (the
            learner's reward for the result alone, without shaping), `opponent` (the name of the
            agent on its left) and, in Labors, `scores`.

        Raises:
            TwelveError: If no actions are waiting, or an opponent fails. After a failure, call
                `reset`.
        """
        runner = self.runner
        actions = self._actions
        if actions is None:
            raise TwelveError("no actions are waiting; call step_async() first")
        # If an opponent raises an exception, these stay None, and only a reset can go on.
        self._action_masks = None
        self._actions = None

        earned_before = runner.earned(self.seats, self.shaping)
        runner.play(self._rows, actions)
        rewards = runner.earned(self.seats, self.shaping) - earned_before
        self._episode_returns += rewards
        self._episode_lengths += 1

        dones = runner.games["status"] != Status.PLAYING
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(len(dones))]
        ended = np.flatnonzero(dones)
        if len(ended):
            self._write_final_infos(ended, infos)
            self._restart(ended, is_next_game=True)
        return self._observe(), rewards.astype(np.float32), dones, infos

    def _write_final_infos(self, ended: Array, infos: list[dict[str, Any]]) -> None:
        """Replace the entries of `infos` for the rows in `ended`."""
        runner = self.runner
        seats = self.seats[ended]
        final_observations, _ = self.observe_rows(ended)
        outcomes = single.outcomes(runner.games[ended])
        on_the_left = runner.seated[ended, (seats + 1) % self.setup.players]
        seconds = round(time.time() - self._start_time, _MONITOR_DECIMALS)
        for index, (row, seat) in enumerate(zip(ended, seats, strict=True)):
            episode_return = round(float(self._episode_returns[row]), _MONITOR_DECIMALS)
            episode_length = int(self._episode_lengths[row])
            infos[row] = {
                "terminal_observation": final_observations[index],
                "TimeLimit.truncated": bool(runner.games["status"][row] == Status.TRUNCATED),
                "episode": {"r": episode_return, "l": episode_length, "t": seconds},
                "win": float(outcomes.wins[index, seat]),
                "opponent": runner.agents[on_the_left[index]].name,
                **observing.final_info(self.setup, outcomes.scores[index], seat),
            }

    # Rendering

    def get_images(self) -> Sequence[Array | None]:
        """Return a picture of each game, or Nones unless `render_mode` is "rgb_array"."""
        if self.render_mode != "rgb_array":
            warnings.warn('images need render_mode="rgb_array"', stacklevel=2)
            return [None] * self.num_envs
        return self.env_method("render")

    def _render_row(self, row: int) -> Array | str | None:
        """Render one game. It has no log of recent events, since these games keep no history."""
        if self.render_mode is None:
            warnings.warn("render() shows nothing, since the env has no render_mode", stacklevel=2)
            return None
        self._require_games()
        names = seat_names(self.setup.players)
        viewer = self.viewer or names[self.seats[row]]
        seat = None if viewer == EVERYTHING else names.index(viewer)
        scene = Scene(self.setup, self.runner.games[row : row + 1], seat, [])
        return str(scene) if self.render_mode == "ansi" else scene.pixels()

    # SB3's access to single envs

    def _selected_rows(self, indices: VecEnvIndices) -> list[int]:
        rows = range(len(self._rows))
        if indices is None:
            return list(rows)
        if isinstance(indices, int):
            return [rows[indices]]
        return [rows[index] for index in indices]

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method as if each env were a Gymnasium env of its own.

        Args:
            method_name: "action_masks", "state", "render", "get_wrapper_attr" or
                "set_wrapper_attr".
            *args: The method's positional arguments.
            indices: One env's index, or several. By default it is all envs.
            **kwargs: The method's keyword arguments.

        Returns:
            The result for each of those envs.

        Raises:
            AttributeError: For any other method.
        """
        rows = self._selected_rows(indices)
        match method_name:
            case "action_masks" | "state":
                return list(getattr(self, method_name)(*args, **kwargs)[rows])
            case "render":
                return [self._render_row(row, *args, **kwargs) for row in rows]
            case "get_wrapper_attr":
                return self.get_attr(*args, **kwargs, indices=rows)  # type: ignore[misc]
            case "set_wrapper_attr":
                self.set_attr(*args, **kwargs, indices=rows)  # type: ignore[misc]
                return [True] * len(rows)
        raise AttributeError(str(unknown("env method", method_name, _METHODS)))

    def _call_for_row(self, row: int, method_name: str, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(method_name, *args, indices=row, **kwargs)[0]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Read an attribute as if each env were a Gymnasium env of its own.

        Args:
            attr_name: A space, a layout, an option, `learner`, or a method of `env_method`.
            indices: One env's index, or several. By default it is all envs.

        Returns:
            The value for each of those envs.

        Raises:
            AttributeError: For any other name. The message lists those that exist.
        """
        rows = self._selected_rows(indices)
        shared = [*_SHARED_ATTRIBUTES, *self._fixed_options()]
        if attr_name in shared:
            return [getattr(self, attr_name)] * len(rows)
        if attr_name in _METHODS:
            return [partial(self._call_for_row, row, attr_name) for row in rows]
        if attr_name == "learner":
            names = seat_names(self.setup.players)
            return [names[seat] for seat in self.seats[rows]]
        raise AttributeError(
            str(unknown("env attribute", attr_name, [*shared, "learner", *_METHODS]))
        )

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Change a setting for all envs.

        Args:
            attr_name: "opponents", which takes effect in each env's next game; or "shaping",
                "render_mode" or "viewer", which take effect at once.
            value: The new value.
            indices: If given, it must cover all envs, since they share these settings.

        Raises:
            TwelveError: For another name, an invalid value, or only some of the envs.
        """
        self._check_assignment(attr_name, value)
        if attr_name not in _SETTABLE_ATTRIBUTES:
            raise unknown("attribute to set", attr_name, _SETTABLE_ATTRIBUTES)
        if len(set(self._selected_rows(indices))) < self.num_envs:
            raise TwelveError(f"the envs share {attr_name}, so it can be set only for all of them")
        setattr(self, attr_name, value)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """Report that each env is inside a `Monitor`, and inside no other wrapper.

        SB3's `evaluate_policy` then reads returns from the `episode` info, which no wrapper scales.

        Args:
            wrapper_class: The wrapper to look for.
            indices: One env's index, or several. By default it is all envs.

        Returns:
            The same answer for each of those envs.
        """
        return [issubclass(Monitor, wrapper_class)] * len(self._selected_rows(indices))

    def close(self) -> None:
        """Do nothing, since the env has no processes or windows to release."""
