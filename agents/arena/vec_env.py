"""The native Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from twelve.agents.arena.runner import NO_ACTION, Tables
from twelve.agents.arena.seating import Opponents, Seating
from twelve.envs import observing
from twelve.envs.batch import checked_actions
from twelve.envs.core.chance import checked_seed, first_seeds
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import MAX_BATCH, Setup
from twelve.support.errors import TwelveError, whole_number


class TwelveVecEnv(VecEnv):
    """The learner takes a random seat in each game, and the opponents play inside `step`.

    A finished game's info has `terminal_observation`, `TimeLimit.truncated`, `episode` (as from
    SB3's Monitor), `win` (the win reward) and `opponent` (the name of the agent on the left).
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 256,
        opponents: Opponents = "greedy",
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self.setup = setup = Setup(game, **options)
        size = whole_number("num_envs", num_envs, 1, MAX_BATCH)
        self.seating = Seating(setup, opponents)
        self.tables = Tables(setup, size, self.seating.agents)
        self.shaping = setup.shaping  # may be changed between steps
        self.seats = np.zeros(size, np.int64)  # the learner's
        self.render_mode = None
        self.action_names = setup.game.action_names
        self.observation_layout = setup.game.layout.slices(setup.players)
        self.state_space = observing.state_space(setup)
        self._rows = np.arange(size)
        self._returns, self._lengths = np.zeros(size), np.zeros(size, np.int64)
        self._masks: Array | None = None
        self.seed(seed)
        super().__init__(size, setup.observation_space(), spaces.Discrete(setup.action_count))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Takes effect at the next `reset`. Each env's games come from the pair (seed, index)."""
        self._first_seeds: Array | None = first_seeds(checked_seed(seed), len(self._rows))
        return list(self._first_seeds.tolist())

    def reset(self) -> Array:
        if any(self._options):
            raise TwelveError("the VecEnv takes no reset options; start positions in twelve.env")
        if self._first_seeds is not None:
            self.tables.seeds[:] = self._first_seeds
        self._restart(self._rows, is_next=self._first_seeds is None)
        self._first_seeds = None
        return self._observe()

    def _restart(self, rows: Array, is_next: bool) -> None:
        tables = self.tables
        self._returns[rows] = self._lengths[rows] = 0
        while len(rows):  # a tiny max_turns can end a game before the learner decides
            self.seating.seat(rows, tables.seeds, is_next, tables.seated, self.seats)
            tables.deal(rows)
            tables.play(rows)
            rows, is_next = rows[tables.games["status"][rows] != Status.PLAYING], True

    def _observe(self) -> Array:
        observations, self._masks = self.observe_rows(self._rows)
        return observations

    def observe_rows(self, rows: Array) -> tuple[Array, Array]:
        return observing.observe_rows(self.setup, self.tables.games, rows, self.seats[rows])

    def action_masks(self) -> Array:
        if self._masks is None:
            raise TwelveError("no games are in progress; call reset() first")
        return self._masks

    def step_async(self, actions: Array) -> None:
        self.action_masks()
        self._actions = checked_actions(self.setup, self.tables.games, actions).clip(NO_ACTION + 1)

    def step_wait(self) -> VecEnvStepReturn:
        tables = self.tables
        before = tables.earned(self.seats, self.shaping)
        tables.play(self._rows, self._actions)
        rewards = tables.earned(self.seats, self.shaping) - before
        self._returns += rewards
        self._lengths += 1
        dones = tables.games["status"] != Status.PLAYING
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(dones)):
            self._report(ended, infos)
            self._restart(ended, is_next=True)
        return self._observe(), rewards.astype(np.float32), dones, infos

    def _report(self, ended: Array, infos: list[dict[str, Any]]) -> None:
        tables, seats = self.tables, self.seats[ended]
        finals, _ = self.observe_rows(ended)
        wins = tables.earned(self.seats)
        opponents = tables.seated[ended, (seats + 1) % self.setup.players]
        for row, final, opponent in zip(ended, finals, opponents, strict=True):
            infos[row] = {
                "terminal_observation": final,
                "TimeLimit.truncated": bool(tables.games["status"][row] == Status.TRUNCATED),
                "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
                "win": float(wins[row]),
                "opponent": tables.agents[opponent].name,
            }

    def state(self) -> Array:
        """The true state of each game, for centralized critics."""
        self.action_masks()
        return observing.true_states(self.setup, self.tables.games)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name not in ("action_masks", "state"):
            raise AttributeError(f"the envs offer action_masks and state, not {method_name!r}")
        values = getattr(self, method_name)()
        return list(values if indices is None else values[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise TwelveError("the envs share their attributes, so set_attr takes no indices")
        setattr(self, attr_name, value)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
