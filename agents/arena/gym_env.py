"""The Gymnasium environment: one learner, with the opponents playing inside `step`."""

import copy
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces

from twelve.agents.arena.runner import seat_streams
from twelve.agents.arena.seating import Opponents, Seating
from twelve.envs.aec import TwelveEnv
from twelve.envs.core.chance import checked_seed, next_noise
from twelve.envs.core.game import View
from twelve.envs.jit.compiled import Array
from twelve.envs.render import window
from twelve.support.errors import TwelveError

_ONLY_ROW = np.zeros(1, np.int64)


class TwelveGymEnv(gymnasium.Env[Array, int]):
    """The learner takes a random seat each game, or the seat to move in a given position."""

    metadata = window.METADATA

    def __init__(
        self,
        game: str,
        opponents: Opponents = "greedy",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.aec = TwelveEnv(game, **options)
        self.render_mode = window.checked_mode(render_mode)
        setup = self.aec.setup
        self.observation_space = setup.observation_space()
        self.action_space = spaces.Discrete(setup.action_count)  # type: ignore[assignment]
        self.state_space = self.aec.state_space
        self.action_names = self.aec.action_names
        self.observation_layout = self.aec.observation_layout
        self.learner = self.aec.possible_agents[0]
        self._seating = Seating(setup, opponents)
        self._seated = np.zeros((1, setup.players), np.int64)
        self._seeds = np.array([checked_seed(None)])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._seeds[0] = checked_seed(seed)
        super().reset(seed=None if seed is None else int(seed))
        aec, learners, is_next = self.aec, np.zeros(1, np.int64), seed is None
        while True:  # a tiny max_turns can end a game before the learner decides
            self._seating.seat(_ONLY_ROW, self._seeds, is_next, self._seated, learners)
            aec.reset(int(self._seeds[0]), options)
            self._streams, is_next = seat_streams(self._seeds[0], aec.setup.players), True
            if (options or {}).get("position") is not None:
                if aec.is_over:
                    raise TwelveError("the position ends before anyone has a decision")
                self.learner = aec.agent_selection
                self._seated = np.roll(self._seated, aec.seat_of(self.learner) - learners[0])
                break
            if aec.start == int(self._seeds[0]):
                self.learner = aec.possible_agents[learners[0]]
                self._play_opponents()
                if not aec.is_over:
                    break
        if self.render_mode == "human":
            self.render()
        return aec.observe(self.learner)["observation"], {}

    def _play_opponents(self) -> float:
        aec, reward = self.aec, 0.0
        while not aec.is_over and aec.agent_selection != self.learner:
            seat = aec.seat_of(aec.agent_selection)
            agent = self._seating.agents[self._seated[0, seat]]
            noise = next_noise(self._streams[seat : seat + 1])
            aec.step(agent.ask(aec.setup, aec.games, _ONLY_ROW, noise, self._seeds)[0])
            reward += aec.rewards[self.learner]
        return reward

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        aec = self.aec
        if aec.start is None or aec.is_over:
            raise TwelveError("no game is in progress; call reset() first")
        aec.step(action)
        reward = aec.rewards[self.learner] + self._play_opponents()
        if self.render_mode == "human":
            self.render()
        observation = aec.observe(self.learner)["observation"]
        return (
            observation,
            reward,
            aec.terminations[self.learner],
            aec.truncations[self.learner],
            {},
        )

    def action_masks(self) -> Array:
        return self.aec.observe(self.learner)["action_mask"]

    def view(self, agent: str | None = None) -> View:
        return self.aec.view(agent or self.learner)

    def state(self) -> Array:
        return self.aec.state()

    def clone(self) -> Self:
        """An independent copy with the same future."""
        return self._twin(self.aec.clone())

    def resample(self, seed: int | None = None) -> Self:
        """A copy in which all that the learner cannot know is dealt afresh."""
        world_seed = checked_seed(seed)
        twin = self._twin(self.aec.resample(int(world_seed)))
        twin._seeds[0], twin._streams = world_seed, seat_streams(world_seed, len(self._streams))
        return twin

    def _twin(self, aec: TwelveEnv) -> Self:
        twin = copy.copy(self)
        twin.aec, twin._seeds = aec, self._seeds.copy()
        twin._seated, twin._streams = self._seated.copy(), self._streams.copy()
        return twin

    def render(self) -> Any:
        return self.aec.show(self.render_mode, self.learner)

    def close(self) -> None:
        self.aec.close()
