"""The native Stable-Baselines3 `VecEnv`."""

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
_SETTABLE = ("opponents", "shaping", "render_mode", "viewer")
_SHARED = (
    *("observation_space", "action_space", "state_space", "action_names", "observation_layout"),
    *("state_layout", "observation_scales", "setup", "metadata", *_SETTABLE),
)


class TwelveVecEnv(OptionAttributes, VecEnv):
    """The learner takes a random seat in each game, and the opponents play inside `step`.

    It answers as a `DummyVecEnv` of Gymnasium envs in `Monitor`s does, or refuses. A finished
    game's info has `terminal_observation`, `episode`, `win` (the win reward) and `opponent` (the
    name of the agent on the left), and `scores` in a game that has them. With `positions`, games
    start from those in turn, and the learner takes the seat to move.
    `observation_dtype` is as in a batch.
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
        self.setup = setup = Setup(game, **options)
        size = whole_number("num_envs", num_envs, 1, MAX_BATCH)
        self.opponents, self.render_mode, self.viewer = opponents, render_mode, viewer
        self.runner = GameRunner(setup, size, self.seating.agents)
        self._starts = None if positions is None else Starts(setup, positions, size)
        self.shaping = setup.shaping  # may be changed between steps
        self.seats = np.zeros(size, np.int64)  # the learner's
        self._dtype = observing.checked_dtype(observation_dtype)
        self.observation_scales = observing.observation_scales(setup, self._dtype)
        self.action_names = setup.game.action_names
        self.observation_layout = setup.game.layout.slices(setup.players)
        self.state_space = observing.state_space(setup)
        self.state_layout = observing.state_layout(setup)
        self._rows = np.arange(size)
        self._returns, self._lengths = np.zeros(size), np.zeros(size, np.int64)
        self._made_at = time.time()
        self._seating_in_use = self.seating
        self._masks: Array | None = None  # while there are no games to step
        self._actions: Array | None = None
        # Unseeded, it takes no seed until the first reset, so copies of it deal different games.
        self._first_seeds: Array | None = None
        self._has_dealt = False
        if seed is not None:
            self.seed(seed)
        super().__init__(
            size, setup.observation_space(self._dtype), spaces.Discrete(setup.action_count)
        )
        self.metadata = {**window.METADATA, "render_modes": list(self.render_modes)}

    def _check_assignment(self, name: str, value: object) -> None:
        super()._check_assignment(name, value)
        if name == "shaping" and not (isinstance(value, Real) and math.isfinite(value)):
            raise TwelveError(f"shaping must be a finite number, not {value!r}")

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Takes effect at the next `reset`. Each env's games come from the pair (seed, index).

        As in SB3, `None` draws from NumPy's global generator.
        """
        seed = super().seed()[0] if seed is None else seed
        self._first_seeds = first_seeds(checked_seed(seed), len(self._rows))
        return list(self._first_seeds.tolist())

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        if any(options) if isinstance(options, list) else options:
            raise TwelveError("the VecEnv takes no reset options; make it with positions=[...]")

    def reset(self) -> Array:
        if self._first_seeds is None and not self._has_dealt:
            self._first_seeds = first_seeds(checked_seed(None), self.num_envs)
        if self._first_seeds is not None:
            self.runner.seeds[:] = self._first_seeds
            if self._starts:
                self._starts.rewind()
        self._masks = self._actions = None
        self._restart(self._rows, is_next=self._first_seeds is None)
        self._first_seeds, self._has_dealt = None, True
        return self._observe()

    def _admit_new_opponents(self) -> None:
        """The seating counts its agents from 0, so those of the games in progress move behind."""
        runner, agents = self.runner, self.seating.agents
        is_agent = runner.seated != CALLER
        staying, places = np.unique(runner.seated[is_agent], return_inverse=True)
        runner.seated[is_agent] = len(agents) + places
        runner.agents = [*agents, *(runner.agents[index] for index in staying)]
        self._seating_in_use = self.seating

    def _restart(self, rows: Array, is_next: bool) -> None:
        runner = self.runner
        if self.seating is not self._seating_in_use:
            self._admit_new_opponents()
        self._returns[rows] = self._lengths[rows] = 0
        while len(rows):  # a tiny max_turns can end a game before the learner decides
            self.seating.seat(rows, runner.seeds, is_next, runner.seated, self.seats)
            runner.deal(rows)
            if self._starts:
                self._place(rows, self._starts)
            runner.play(rows)
            rows, is_next = rows[runner.games["status"][rows] != Status.PLAYING], True

    def _place(self, rows: Array, starts: Starts) -> None:
        runner = self.runner
        for row in rows.tolist():
            runner.journal.begin_at(row, starts.place(runner.games, row, runner.seeds[row]))
            mover = runner.games["seat"][row]
            runner.seated[row] = np.roll(runner.seated[row], mover - self.seats[row])
            self.seats[row] = mover

    def _observe(self) -> Array:
        observations, self._masks = self.observe_rows(self._rows)
        return observations

    def observe_rows(self, rows: Array) -> tuple[Array, Array]:
        return observing.observe_rows(
            self.setup, self.runner.games, rows, self.seats[rows], self._dtype
        )

    def _require_games(self) -> Array:
        if self._masks is None:
            raise TwelveError("no games are in progress; call reset() first")
        return self._masks

    def action_masks(self) -> Array:
        return self._require_games().copy()

    def step_async(self, actions: Array) -> None:
        self._require_games()
        self._actions = checked_actions(self.setup, self.runner.games, actions).clip(NO_ACTION + 1)

    def step_wait(self) -> VecEnvStepReturn:
        runner, actions = self.runner, self._actions
        if actions is None:
            raise TwelveError("no actions are waiting; call step_async() first")
        self._masks = self._actions = None  # if an opponent raises, only a reset can go on
        before = runner.earned(self.seats, self.shaping)
        runner.play(self._rows, actions)
        rewards = runner.earned(self.seats, self.shaping) - before
        self._returns += rewards
        self._lengths += 1
        dones = runner.games["status"] != Status.PLAYING
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(len(dones))]
        if len(ended := np.flatnonzero(dones)):
            self._report(ended, infos)
            self._restart(ended, is_next=True)
        return self._observe(), rewards.astype(np.float32), dones, infos

    def _report(self, ended: Array, infos: list[dict[str, Any]]) -> None:
        runner, seats = self.runner, self.seats[ended]
        finals, _ = self.observe_rows(ended)
        outcome = single.outcomes(runner.games[ended])
        opponents = runner.seated[ended, (seats + 1) % self.setup.players]
        seconds = round(time.time() - self._made_at, 6)
        for index, (row, seat) in enumerate(zip(ended, seats, strict=True)):
            earned, length = round(float(self._returns[row]), 6), int(self._lengths[row])
            infos[row] = {
                "terminal_observation": finals[index],
                "TimeLimit.truncated": bool(runner.games["status"][row] == Status.TRUNCATED),
                "episode": {"r": earned, "l": length, "t": seconds},
                "win": float(outcome.wins[index, seat]),
                "opponent": runner.agents[opponents[index]].name,
                **observing.final_info(self.setup, outcome.scores[index], seat),
            }

    def state(self) -> Array:
        """The true state of each game, for centralized critics."""
        self._require_games()
        return observing.true_states(self.setup, self.runner.games)

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            warnings.warn('images need render_mode="rgb_array"', stacklevel=2)
            return [None] * self.num_envs
        return self.env_method("render")

    def _render_row(self, row: int) -> Array | str | None:
        """The games keep no history, so the scene has no log."""
        if self.render_mode is None:
            warnings.warn("render() shows nothing, since the env has no render_mode", stacklevel=2)
            return None
        self._require_games()
        names = seat_names(self.setup.players)
        viewer = self.viewer or names[self.seats[row]]
        seat = None if viewer == EVERYTHING else names.index(viewer)
        scene = Scene(self.setup, self.runner.games[row : row + 1], seat, [])
        return str(scene) if self.render_mode == "ansi" else scene.pixels()

    def _selected(self, indices: VecEnvIndices) -> list[int]:
        rows = range(len(self._rows))
        indices = [indices] if isinstance(indices, int) else indices
        return list(rows) if indices is None else [rows[row] for row in indices]

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        rows = self._selected(indices)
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

    def _call_row(self, row: int, method_name: str, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(method_name, *args, indices=row, **kwargs)[0]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows, shared = self._selected(indices), [*_SHARED, *self._fixed_options()]
        if attr_name in shared:
            return [getattr(self, attr_name)] * len(rows)
        if attr_name in _METHODS:
            return [partial(self._call_row, row, attr_name) for row in rows]
        if attr_name == "learner":
            names = seat_names(self.setup.players)
            return [names[seat] for seat in self.seats[rows]]
        raise AttributeError(
            str(unknown("env attribute", attr_name, [*shared, "learner", *_METHODS]))
        )

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_assignment(attr_name, value)
        if attr_name not in _SETTABLE:
            raise unknown("attribute to set", attr_name, _SETTABLE)
        if len(set(self._selected(indices))) < self.num_envs:
            raise TwelveError(f"the envs share {attr_name}, so it can be set only for all of them")
        setattr(self, attr_name, value)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """Told of a `Monitor`, SB3 evaluates by `episode`, which no wrapper has scaled."""
        return [issubclass(Monitor, wrapper_class)] * len(self._selected(indices))

    def close(self) -> None:
        """There is nothing to release."""
