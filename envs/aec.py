"""The PettingZoo AEC environment."""

import copy
import operator
import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from twelve.envs import observing
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed
from twelve.envs.core.game import View
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.journal import Story, tell_endings
from twelve.envs.options import Setup
from twelve.envs.render import answers, briefing, narration, window
from twelve.envs.render.history import Chronicle, Start, games_at
from twelve.envs.render.scene import LOG_LINES, Scene
from twelve.support.errors import TwelveError, unknown

EVERYTHING = "all"  # in place of an agent's name: show every secret


class TwelveEnv(AECEnv[str, Any, Any]):
    """Either game, one decision a step.

    `viewer` is whose point of view `render` takes: an agent, "all", or by default the seat to move.
    The other options are those of `Setup`.
    """

    def __init__(
        self, game: str, render_mode: str | None = None, viewer: str | None = None, **options: Any
    ) -> None:
        self.setup = setup = Setup(game, **options)
        self.metadata = {
            "name": f"twelve_{game}_v{setup.game.version}",
            "is_parallelizable": False,
            **window.METADATA,
        }
        self.render_mode = window.checked_mode(render_mode)
        self.possible_agents = narration.seat_names(setup.players)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.viewer = viewer
        self.viewing_seat(viewer or EVERYTHING)
        self.action_names = setup.game.action_names
        self.observation_layout = setup.game.layout.slices(setup.players)
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=setup.observation_space(),
                action_mask=spaces.Box(0, 1, (setup.action_count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: spaces.Discrete(setup.action_count) for agent in self.possible_agents
        }
        self.state_space = observing.state_space(setup)
        self.state_layout = observing.state_layout(setup)
        self.agents, self.agent_selection = [], self.possible_agents[0]
        self.games = setup.new_games(1)  # the true state: never hand it to an agent
        self._story: Story | None = None
        self._next_seed: np.uint64 | None = None
        self._window: window.Window | None = None

    # Scratch space is made when first used, since most resampled worlds never need it.
    @cached_property
    def _sight(self) -> Array:
        return self.setup.new_sight()

    @cached_property
    def _step_rewards(self) -> Array:
        return np.zeros(self.setup.players)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game, or start from `options["position"]` with the rest dealt at random."""
        deal_seed = self._next_seed if seed is None else checked_seed(seed)
        if deal_seed is None:
            deal_seed = checked_seed(None)
        position = (options or {}).get("position")
        if position is not None:
            from twelve.envs import positions  # pydantic is slow to import

            self.begin(positions.load(self.setup, position, deal_seed).tobytes())
        else:
            self.begin(int(deal_seed))
            while self.is_over:  # a tiny max_turns can leave nobody a decision
                deal_seed = np.uint64(single.seed_after(deal_seed))
                self.begin(int(deal_seed))
        self._next_seed = np.uint64(single.seed_after(deal_seed))
        if self.render_mode == "human":
            self.render()

    def begin(self, start: int | bytes) -> None:
        """Start exactly this deal or checked record, even if it ends before a decision."""
        self.games = games_at(self.setup, start)
        single.settle(self.games)
        self._story = Story(self.setup, start)
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self.games["seat"][0]]
        if self.is_over:
            self._step_rewards[:] = single.outcomes(self.games).payoffs[0]
            self._pay()
            self._finish()

    @property
    def story(self) -> Story:
        """The game's start and actions, which give away every secret."""
        if self._story is None:
            raise TwelveError("no game is in progress; call reset() first")
        return self._story

    @property
    def start(self) -> Start | None:
        return None if self._story is None else self._story.start

    @property
    def actions(self) -> bytearray:
        return self.story.actions

    @property
    def is_over(self) -> bool:
        return bool(self.games["status"][0] != Status.PLAYING)

    def step(self, action: int | None) -> None:
        if not self.agents or self._story is None:
            raise TwelveError("no game is in progress; call reset() first")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        setup = self.setup
        try:
            index = operator.index(action)  # type: ignore[arg-type]
        except TypeError:
            raise setup.illegal(repr(action), self.games) from None
        forfeits = setup.on_illegal == "terminate"
        code = index if 0 <= index < setup.action_count else setup.action_count
        seat = single.step(self.games, code, forfeits, setup.shaping, self._step_rewards)
        if seat == single.ILLEGAL:
            raise setup.illegal(index, self.games)
        if not (forfeits and self.games["offender"][0] >= 0):
            self._story.actions.append(index)
        if setup.shaping or seat == single.OVER:
            self._cumulative_rewards[agent] = 0.0
            self._pay()
        if seat == single.OVER:
            self._finish()
        else:
            self.agent_selection = self.possible_agents[seat]
        if self.render_mode == "human":
            self.render()

    def _pay(self) -> None:
        self.rewards = dict(zip(self.agents, self._step_rewards.tolist(), strict=True))
        self._accumulate_rewards()

    def _finish(self) -> None:
        truncated = bool(self.games["status"][0] == Status.TRUNCATED)
        self.terminations = dict.fromkeys(self.agents, not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        scores = single.outcomes(self.games).scores[0]
        self.infos = {
            agent: observing.final_info(self.setup, scores, seat)
            for agent, seat in self._seats.items()
        }
        self.agent_selection = self.agents[0]
        tell_endings(self.setup, self.games, {0: self.story})

    def require_start(self) -> Start:
        return self.story.start

    def seat_of(self, agent: str) -> int:
        if self._story is None or agent not in self._seats:
            self.require_start()
            raise unknown("agent", agent, self._seats)
        return self._seats[agent]

    def viewing_seat(self, viewer: str) -> int | None:
        if viewer != EVERYTHING and viewer not in self._seats:
            raise unknown("viewer", viewer, [*self._seats, EVERYTHING])
        return self._seats.get(viewer)

    def observe(self, agent: str) -> dict[str, Array]:
        setup = self.setup
        observation = np.empty(setup.observation_size, np.float32)
        mask = np.empty(setup.action_count, np.int8)
        single.observe(
            self.games, self.seat_of(agent), self._sight, setup.carriers, observation, mask
        )
        return {"observation": observation, "action_mask": mask}

    def view(self, agent: str) -> View:
        """What `agent` knows, by name and ready for JSON. Lists by seat start with `agent`."""
        return observing.view_of(self.setup, self.games, self.seat_of(agent))

    def state(self) -> Array:
        """The true state, for centralized critics."""
        self.require_start()
        state: Array = observing.true_states(self.setup, self.games)[0]
        return state

    def position(self) -> dict[str, Any]:
        """The whole game as versioned JSON, secrets included. `reset` takes it back."""
        from twelve.envs import positions

        self.require_start()
        return positions.dump(self.setup, self.games)

    def chronicle(self) -> Chronicle:
        """The events so far, with every secret."""
        return self.story.chronicle()

    def log(self, viewer: str) -> list[str]:
        """The game so far in plain sentences, as an agent or "all" saw it."""
        return self._sentences(viewer) + narration.outcome(self.setup, self.games)

    def _sentences(self, viewer: str) -> list[str]:
        return self.story.sentences(self.viewing_seat(viewer))

    def scene(self, viewer: str | None = None) -> Scene:
        """The table as `viewer` sees it: `str()` gives text, and a notebook shows the picture."""
        self.require_start()
        viewer = viewer or self.viewer or self.agent_selection
        latest = self._sentences(viewer)[-LOG_LINES:] + narration.outcome(self.setup, self.games)
        return Scene(self.setup, self.games, self.viewing_seat(viewer), latest)

    def text(self, agent: str) -> str:
        """The table as `agent` knows it and all since its last decision, in words. The numbered
        choices follow if it is to move."""
        seat = self.seat_of(agent)
        recent = self.story.latest_sentences(seat, briefing.RECENT_LINES)
        recent += narration.outcome(self.setup, self.games)
        return briefing.decision_in_words(self.scene(agent), recent, self._legal_for(agent))

    def messages(self, agent: str) -> list[dict[str, str]]:
        """What a chat model in that seat is sent by default: the rules, and then `text`."""
        system = briefing.instructions(briefing.rules_in_words(self.setup))
        return [
            {"role": "system", "content": system},
            {"role": "user", "content": self.text(agent)},
        ]

    def read_answer(self, answer: str) -> int | None:
        """The legal action that `answer` chooses for the seat to move, or None in doubt."""
        if not isinstance(answer, str):
            raise TwelveError(f"an answer must be a text, not a {type(answer).__name__}")
        agent = self.agent_selection
        choices = briefing.choices_in_words(self.scene(agent), self._legal_for(agent))
        return answers.action_in(answer, choices)

    def _legal_for(self, agent: str) -> list[int]:
        return list(self.observe(agent)["action_mask"].nonzero()[0].tolist())

    def render(self) -> Array | str | None:
        return self.show(self.render_mode, self.viewer)

    def show(self, mode: str | None, viewer: str | None) -> Array | str | None:
        if mode is None:
            warnings.warn("render() needs a render_mode: ansi, rgb_array or human", stacklevel=3)
            return None
        if mode == "ansi":
            return str(self.scene(viewer))
        pixels = self.scene(viewer).pixels()
        if mode == "rgb_array":
            return pixels
        self._window = self._window or window.Window(self.setup.game.title)
        self._window.show(pixels)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _twin(self, games: Array) -> Self:
        """Rewards, terminations and truncations are shared: play replaces them whole."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin.games = games
        twin.agents = self.agents[:]
        twin._cumulative_rewards = self._cumulative_rewards.copy()
        twin.infos = {agent: {} for agent in self.agents}
        twin.__dict__.pop("_sight", None)
        twin.__dict__.pop("_step_rewards", None)
        twin._window = None
        return twin

    def clone(self) -> Self:
        """An independent copy with the same future."""
        twin = self._twin(self.setup.copy_of(self.games))
        twin._story, twin.rewards = self.story.clone(self.games.tobytes()), self.rewards.copy()
        twin.infos = {agent: info.copy() for agent, info in self.infos.items()}
        twin.terminations, twin.truncations = self.terminations.copy(), self.truncations.copy()
        return twin

    def resample(self, seed: int | None = None) -> Self:
        """A copy in which all that the seat to move cannot know is dealt afresh."""
        if not self.agents:
            raise TwelveError("no game is in progress; call reset() first")
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            raise TwelveError("the game is over, so there is no seat to move")
        story, viewer = self.story, self._seats[self.agent_selection]
        twin = self.world_around(self.games, story, viewer, checked_seed(seed))
        if story.memories:
            own = {key: memory for key, memory in story.memories.items() if key[1] == viewer}
            twin.story.memories = copy.deepcopy(own)
        if self.setup.shaping:  # the others' shaped rewards follow from their secrets
            agent, nothing = self.agent_selection, dict.fromkeys(self.agents, 0.0)
            twin.rewards = nothing | {agent: self.rewards[agent]}
            twin._cumulative_rewards = nothing | {agent: self._cumulative_rewards[agent]}
        return twin

    def world_around(self, games: Array, story: Story, viewer: int, seed: np.uint64) -> Self:
        """A twin of this env that plays `games[0]`, dealt afresh around its seat to move."""
        twin = self._twin(from_bytes(games.itemsize, games.dtype))
        single.resample(games, viewer, seed, twin.games)
        twin._story, twin._next_seed = story.dealt_around(viewer, twin.games.tobytes()), seed
        twin.agent_selection = self.possible_agents[viewer]
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_window": None, "games": self.games.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Numba recognizes a record type quickly only if it is the very same dtype object.
        self.__dict__.update(state)
        self.games = from_bytes(state["games"], self.setup.game.state)
        self._sight = self.setup.new_sight()
