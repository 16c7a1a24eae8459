"""The Gymnasium environment: one learner, with the opponents playing inside `step`."""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from twelve.agents.arena.attributes import OptionAttributes
from twelve.agents.arena.gym_seeds import SeededEnv
from twelve.agents.arena.runner import CALLER, seat_streams
from twelve.agents.arena.seating import Opponents
from twelve.agents.base import consult, subscribe_to_ending
from twelve.envs.aec import TwelveEnv
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, next_noise
from twelve.envs.core.game import View
from twelve.envs.jit.compiled import Array
from twelve.envs.render import window
from twelve.support.errors import TwelveError, unknown

_ONLY_ROW = np.zeros(1, np.int64)


class TwelveGymEnv(OptionAttributes, SeededEnv):
    """The learner takes a random seat each game, or the seat to move in a given position."""

    metadata = copy.deepcopy(window.METADATA)  # wrappers write to it
    render_modes = tuple(metadata["render_modes"])

    def __init__(
        self,
        game: str,
        opponents: Opponents = "greedy",
        render_mode: str | None = None,
        viewer: str | None = None,
        **options: Any,
    ) -> None:
        self.aec = TwelveEnv(game, **options)
        self.setup = setup = self.aec.setup
        self.opponents, self.render_mode, self.viewer = opponents, render_mode, viewer
        self.observation_space = setup.observation_space()
        self.action_space = spaces.Discrete(setup.action_count)  # type: ignore[assignment]
        self.state_space, self.state_layout = self.aec.state_space, self.aec.state_layout
        self.action_names = self.aec.action_names
        self.observation_layout = self.aec.observation_layout
        self.learner = self.aec.possible_agents[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        options = options or {}
        for name in options.keys() - {"position"}:
            raise unknown("reset option", name, ["position"])
        if seed is not None:
            self._seed(seed)
        aec, players = self.aec, self.setup.players
        seeds, is_next = np.array([self._draw_seed()]), False
        seated, learners = np.zeros((1, players), np.int64), np.zeros(1, np.int64)
        while True:  # a tiny max_turns can end a game before the learner decides
            self.seating.seat(_ONLY_ROW, seeds, is_next, seated, learners)
            aec.reset(int(seeds[0]), options)
            self._seated, self._agents = seated, self.seating.agents
            self._streams, is_next = seat_streams(seeds[0], players), True
            if options.get("position") is not None:
                if aec.is_over:
                    raise TwelveError("the position ends before anyone has a decision")
                self.learner = aec.agent_selection
                self._seated = np.roll(seated, aec.seat_of(self.learner) - learners[0])
                self._enlist_listeners()
                break
            if aec.start == int(seeds[0]):
                self.learner = aec.possible_agents[learners[0]]
                self._enlist_listeners()
                self._play_opponents()
                if not aec.is_over:
                    break
        self._set_next_draw(np.uint64(single.seed_after(seeds[0])))
        if self.render_mode == "human":
            self.render()
        return aec.observe(self.learner)["observation"], {}

    def _enlist_listeners(self) -> None:
        """An opponent hears of the end even if it never has a decision."""
        for seat, index in enumerate(self._seated[0].tolist()):
            if index != CALLER:
                subscribe_to_ending(self._agents[index], self.aec.story, seat)

    def _play_opponents(self) -> float:
        aec, reward = self.aec, 0.0
        while not aec.is_over and aec.agent_selection != self.learner:
            seat = aec.seat_of(aec.agent_selection)
            agent = self._agents[self._seated[0, seat]]
            noise = next_noise(self._streams[seat : seat + 1])
            aec.step(consult(agent, aec, with_figures=False, noise=noise).actions)
            reward += aec.rewards[self.learner]
        return reward

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        aec = self.aec
        # An opponent that raised has left its own seat to move.
        if aec.start is None or aec.is_over or aec.agent_selection != self.learner:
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
            self._report() if aec.is_over else {},
        )

    def _report(self) -> dict[str, Any]:
        seat = self.aec.seat_of(self.learner)
        on_the_left = self._agents[self._seated[0, (seat + 1) % self.setup.players]]
        win = single.final_rewards(self.aec.games)[seat]
        return {"win": win, "opponent": on_the_left.name, **self.aec.infos[self.learner]}

    def action_masks(self) -> Array:
        """All ones after the game: Gymnasium's vector envs then take an action and drop it."""
        mask = self.aec.observe(self.learner)["action_mask"]
        return np.ones_like(mask) if self.aec.is_over else mask

    def view(self, agent: str | None = None) -> View:
        return self.aec.view(agent or self.learner)

    def state(self) -> Array:
        return self.aec.state()

    def clone(self) -> Self:
        """An independent copy with the same future."""
        twin = self._twin(self.aec.clone())
        twin._detach_generator()
        return twin

    def resample(self, seed: int | None = None) -> Self:
        """A copy in which all that the learner cannot know is dealt afresh."""
        world_seed = checked_seed(seed)
        twin = self._twin(self.aec.resample(int(world_seed)))
        twin._streams = seat_streams(world_seed, len(self._streams))
        twin._seed(int(single.seed_after(world_seed)))
        return twin

    def _twin(self, aec: TwelveEnv) -> Self:
        twin = copy.copy(self)
        twin.aec = aec
        twin._seated, twin._streams = self._seated.copy(), self._streams.copy()
        return twin

    def render(self) -> Any:
        return self.aec.show(self.render_mode, self.viewer or self.learner)

    def close(self) -> None:
        self.aec.close()
