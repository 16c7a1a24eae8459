"""The PettingZoo AEC (turn-based) environment that `twelve.env` returns.

The env wraps one game record: a NumPy record of the game's true state, which compiled code updates.
The env also keeps a `Story`: the game's start and the actions so far, which are replayed whenever a
log is needed. An agent's name, such as "player_0", stands for the seat with that number.
"""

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

EVERYTHING = "all"  # The viewer that sees every secret.


class TwelveEnv(AECEnv[str, Any, Any]):
    """A PettingZoo AEC environment for any of the games. Make one with `twelve.env`.

    Each step is one decision. An action that is the only legal one is played automatically, so
    seats move in no fixed order, and one seat often moves several times in a row.

    Args:
        game: "labors" or "brothers".
        render_mode: "ansi" for text, "rgb_array" for pixels, or "human" for a window.
        viewer: Whose knowledge `render` shows: an agent's name, or "all" for every secret. By
            default it is the seat to move.
        **options: The game's options, such as `players` and `reward`. `twelve.env` lists them.

    Attributes:
        possible_agents: The agents' names, from "player_0" up.
        agent_selection: The agent that is to move.
        action_names: The name of each action, such as "kill:ivan".
        observation_layout: The slice of each named part of an observation.
        state_space: The space of `state()`.
        state_layout: The slice of each named part of `state()`.
        setup: The game with its player count and options.
        games: An array that holds the game's true state. Never show it to an agent.

    Raises:
        TwelveError: If an argument is unknown or out of range. Methods that need a game in progress
            raise it too, until `reset` has been called.
    """

    def __init__(
        self, game: str, render_mode: str | None = None, viewer: str | None = None, **options: Any
    ) -> None:
        setup = Setup(game, **options)
        self.setup = setup
        self.metadata = {
            "name": f"twelve_{game}_v{setup.game.version}",
            "is_parallelizable": False,
            **window.METADATA,
        }
        self.render_mode = window.checked_mode(render_mode)
        self.possible_agents = narration.seat_names(setup.players)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.viewer = viewer
        self.viewing_seat(viewer or EVERYTHING)  # This refuses an unknown viewer.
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
        self.agents = []
        self.agent_selection = self.possible_agents[0]
        self.games = setup.new_games(1)
        self._story: Story | None = None
        self._next_seed: np.uint64 | None = None
        self._window: window.Window | None = None

    # These two scratch arrays are made on first use, since most resampled copies never need them.
    @cached_property
    def _sight(self) -> Array:
        return self.setup.new_sight()

    @cached_property
    def _step_rewards(self) -> Array:
        return np.zeros(self.setup.players)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of what `observe` returns.

        Args:
            agent: An agent's name. All agents have equal spaces.

        Returns:
            A `Dict` space with the boxes "observation" and "action_mask".
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of all actions, whether or not they are legal now.

        Args:
            agent: An agent's name. All agents have equal spaces.

        Returns:
            A `Discrete` space. `action_names` names its actions.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game, and play up to its first decision.

        Args:
            seed: A whole number in [0, 2**64) that decides the shuffle and all the dice. Without
                one, the seed follows from the previous game's, or is random for the first game.
            options: With `{"position": position}`, the game starts from that position, as
                `position()` returns it. Whatever the position leaves out is dealt from the seed.
                Other keys are ignored.

        Raises:
            TwelveError: If the seed is out of range or the position is impossible. The game in
                progress is then kept.
        """
        deal_seed = self._next_seed if seed is None else checked_seed(seed)
        if deal_seed is None:
            deal_seed = checked_seed(None)
        position = (options or {}).get("position")
        if position is not None:
            from twelve.envs import positions  # pydantic is slow to import

            self.begin(positions.load(self.setup, position, deal_seed).tobytes())
        else:
            self.begin(int(deal_seed))
            while self.is_over:  # With a tiny max_turns, a game can end before any decision.
                deal_seed = np.uint64(single.seed_after(deal_seed))
                self.begin(int(deal_seed))
        self._next_seed = np.uint64(single.seed_after(deal_seed))
        if self.render_mode == "human":
            self.render()

    def begin(self, start: int | bytes) -> None:
        """Start exactly this game. Unlike `reset`, keep it even if it ends before any decision.

        Args:
            start: A seed, or the bytes of a game record that is known to be valid.
        """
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
            self._pay_rewards()
            self._finish()

    @property
    def story(self) -> Story:
        """The game's start and actions so far. Replaying them would reveal every secret."""
        if self._story is None:
            raise TwelveError("no game is in progress; call reset() first")
        return self._story

    @property
    def start(self) -> Start | None:
        """The seed or game record that the game started from, or None before the first `reset`."""
        return None if self._story is None else self._story.start

    @property
    def actions(self) -> bytearray:
        """The actions that the agents have chosen in this game, in order."""
        return self.story.actions

    @property
    def is_over(self) -> bool:
        """Whether the game has terminated or been truncated."""
        return bool(self.games["status"][0] != Status.PLAYING)

    def step(self, action: int | None) -> None:
        """Play an action for `agent_selection`, and go on to the next decision.

        As in any AEC env, read the result with `last()`. When the game is over, each agent is
        selected once more, and must step with None.

        Args:
            action: The index of an action that the agent's `action_mask` allows, or None if the
                agent is terminated or truncated.

        Raises:
            IllegalAction: If the action is not legal. The game is left as it was. With the option
                `on_illegal="terminate"`, an integer that is not a legal action forfeits the game
                instead.
            TwelveError: If no game is in progress.
        """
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
        # Any number out of range becomes one illegal action that is small enough for compiled code.
        bounded = index if 0 <= index < setup.action_count else setup.action_count
        seat = single.step(self.games, bounded, forfeits, setup.shaping, self._step_rewards)
        if seat == single.ILLEGAL:
            raise setup.illegal(index, self.games)
        has_forfeited = forfeits and self.games["offender"][0] >= 0
        if not has_forfeited:
            self._story.actions.append(index)
        if setup.shaping or seat == single.OVER:  # Otherwise all rewards are still zero.
            self._cumulative_rewards[agent] = 0.0
            self._pay_rewards()
        if seat == single.OVER:
            self._finish()
        else:
            self.agent_selection = self.possible_agents[seat]
        if self.render_mode == "human":
            self.render()

    def _pay_rewards(self) -> None:
        self.rewards = dict(zip(self.agents, self._step_rewards.tolist(), strict=True))
        self._accumulate_rewards()

    def _finish(self) -> None:
        """Mark every agent as done, fill in the last infos, and call the end-of-game callbacks."""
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
        """Return `start`, or raise `TwelveError` if no game has been started."""
        return self.story.start

    def seat_of(self, agent: str) -> int:
        """Return the seat number of an agent.

        Args:
            agent: An agent's name, such as "player_1".

        Raises:
            TwelveError: If there is no such agent, or no game has been started.
        """
        if self._story is None or agent not in self._seats:
            self.require_start()
            raise unknown("agent", agent, self._seats)
        return self._seats[agent]

    def viewing_seat(self, viewer: str) -> int | None:
        """Return the seat number of a viewer, or None for the viewer that sees every secret.

        Args:
            viewer: An agent's name, or "all".

        Raises:
            TwelveError: If it is neither.
        """
        if viewer != EVERYTHING and viewer not in self._seats:
            raise unknown("viewer", viewer, [*self._seats, EVERYTHING])
        return self._seats.get(viewer)

    def observe(self, agent: str) -> dict[str, Array]:
        """Return what an agent knows, as numbers.

        Args:
            agent: An agent's name. It need not be the one to move.

        Returns:
            A dict of two new arrays. "observation" is a float32 vector, whose parts
            `observation_layout` names. "action_mask" is int8, with 1 for each legal action. It is
            all zeros unless the agent is to move.
        """
        setup = self.setup
        observation = np.empty(setup.observation_size, np.float32)
        action_mask = np.empty(setup.action_count, np.int8)
        seat = self.seat_of(agent)
        single.observe(self.games, seat, self._sight, setup.carriers, observation, action_mask)
        return {"observation": observation, "action_mask": action_mask}

    def view(self, agent: str) -> View:
        """Return what an agent knows, by name.

        Args:
            agent: An agent's name.

        Returns:
            A dict that is ready for JSON, with keys such as "hand", "phase" and "known_hands". A
            list with an entry for each seat starts with this agent, and continues with the seats to
            its left.
        """
        return observing.view_of(self.setup, self.games, self.seat_of(agent))

    def state(self) -> Array:
        """Return the true state, secrets included, for a centralized critic.

        Returns:
            A float32 vector, whose parts `state_layout` names. It has three things: the observation
            of the seat to move with every seat's hidden cards shown, that seat as a one-hot, and
            the face-down piles.
        """
        self.require_start()
        state: Array = observing.true_states(self.setup, self.games)[0]
        return state

    def position(self) -> dict[str, Any]:
        """Return the whole game, with its secrets and the dice to come.

        Returns:
            A dict that is ready for JSON. Give it to `reset` under the option "position", and the
            game goes on exactly as it would have.

        Raises:
            TwelveError: If the game is over.
        """
        from twelve.envs import positions

        self.require_start()
        return positions.dump(self.setup, self.games)

    def chronicle(self) -> Chronicle:
        """Return an object that lists the game's events so far, with every secret."""
        return self.story.chronicle()

    def log(self, viewer: str) -> list[str]:
        """Return the game so far in plain sentences.

        Args:
            viewer: An agent's name, for only what that agent saw, or "all" for every secret.

        Returns:
            The sentences in order. In a finished game, the last one gives the result.
        """
        return self._sentences(viewer) + narration.outcome(self.setup, self.games)

    def _sentences(self, viewer: str) -> list[str]:
        return self.story.sentences(self.viewing_seat(viewer))

    def scene(self, viewer: str | None = None) -> Scene:
        """Return the game as one viewer sees it now, to print or to draw.

        Args:
            viewer: An agent's name, or "all" for every secret. By default it is the env's `viewer`,
                or else the seat to move.

        Returns:
            A `Scene`. `str()` gives it as text, `pixels()` and `png()` give a picture, and a
            notebook shows that picture inline.
        """
        self.require_start()
        viewer = viewer or self.viewer or self.agent_selection
        latest = self._sentences(viewer)[-LOG_LINES:] + narration.outcome(self.setup, self.games)
        return Scene(self.setup, self.games, self.viewing_seat(viewer), latest)

    def text(self, agent: str) -> str:
        """Describe the game in words for one agent, as a prompt for a language model.

        Args:
            agent: An agent's name.

        Returns:
            What the agent knows, and all that has happened since its last decision. If it is to
            move, its numbered choices follow.
        """
        seat = self.seat_of(agent)
        recent = self.story.latest_sentences(seat, briefing.RECENT_LINES)
        recent += narration.outcome(self.setup, self.games)
        return briefing.decision_in_words(self.scene(agent), recent, self._legal_actions(agent))

    def messages(self, agent: str) -> list[dict[str, str]]:
        """Return the messages that a chat model in an agent's seat is sent by default.

        Args:
            agent: An agent's name.

        Returns:
            Two dicts with "role" and "content": a system message with the rules, and a user message
            with `text(agent)`.
        """
        system = briefing.instructions(briefing.rules_in_words(self.setup))
        return [
            {"role": "system", "content": system},
            {"role": "user", "content": self.text(agent)},
        ]

    def read_answer(self, answer: str) -> int | None:
        """Return the action that a language model's reply chooses for the seat to move.

        Args:
            answer: The reply. It must end with `Answer: N`, or be one choice and nothing else.

        Returns:
            The action, or None if the reply does not unmistakably choose a legal one.

        Raises:
            TwelveError: If `answer` is not a string.
        """
        if not isinstance(answer, str):
            raise TwelveError(f"an answer must be a text, not a {type(answer).__name__}")
        agent = self.agent_selection
        choices = briefing.choices_in_words(self.scene(agent), self._legal_actions(agent))
        return answers.action_in(answer, choices)

    def _legal_actions(self, agent: str) -> list[int]:
        return list(self.observe(agent)["action_mask"].nonzero()[0].tolist())

    def render(self) -> Array | str | None:
        """Show the game in the env's `render_mode`, as its `viewer` sees it.

        Returns:
            Text for "ansi", a uint8 array of shape (height, width, 3) for "rgb_array", and None for
            "human", which draws in a window.
        """
        return self.show(self.render_mode, self.viewer)

    def show(self, mode: str | None, viewer: str | None) -> Array | str | None:
        """Do what `render` does, in another mode or for another viewer.

        Args:
            mode: "ansi", "rgb_array" or "human". None only gives a warning.
            viewer: An agent's name, "all", or None for the default of `scene`.

        Returns:
            What `render` returns in that mode.
        """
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
        """Close the window, if the render mode "human" has opened one."""
        if self._window is not None:
            self._window.close()
            self._window = None

    def _shallow_copy(self, games: Array) -> Self:
        """Return a copy of this env that plays `games`. The caller must give it a story.

        The dicts of rewards, terminations and truncations are shared. That is safe while a game is
        in progress, since a step replaces them and does not edit them.
        """
        env = object.__new__(type(self))
        env.__dict__ = self.__dict__.copy()
        env.games = games
        env.agents = self.agents[:]
        env._cumulative_rewards = self._cumulative_rewards.copy()
        env.infos = {agent: {} for agent in self.agents}
        env.__dict__.pop("_sight", None)
        env.__dict__.pop("_step_rewards", None)
        env._window = None
        return env

    def clone(self) -> Self:
        """Return an independent copy, with the same secrets and the same dice to come.

        The copy contains the real hidden cards. For a search that must not cheat, use `resample`.
        """
        clone = self._shallow_copy(self.setup.copy_of(self.games))
        clone._story = self.story.clone(self.games.tobytes())
        clone.rewards = self.rewards.copy()
        clone.infos = {agent: info.copy() for agent, info in self.infos.items()}
        clone.terminations = self.terminations.copy()
        clone.truncations = self.truncations.copy()
        return clone

    def resample(self, seed: int | None = None) -> Self:
        """Return a copy in which all that the seat to move does not know is dealt afresh.

        Such a copy is called a world, or a determinization. The seat cannot tell it from the real
        game, so a search may look at all of it.

        Args:
            seed: It decides the new hidden cards and the dice to come. By default it is random.

        Returns:
            An independent env at the same decision. Its log has only what that seat saw.

        Raises:
            TwelveError: If no game is in progress, or the game is over.

        Example:
            >>> env = twelve.env("brothers")
            >>> env.reset(seed=0)
            >>> world = env.resample(seed=1)
            >>> world.view(env.agent_selection) == env.view(env.agent_selection)
            True
        """
        if not self.agents:
            raise TwelveError("no game is in progress; call reset() first")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            raise TwelveError("the game is over, so there is no seat to move")
        story = self.story
        viewer = self._seats[agent]
        world = self.world_around(self.games, story, viewer, checked_seed(seed))
        if story.memories:
            viewer_memories = {
                (name, seat): memory
                for (name, seat), memory in story.memories.items()
                if seat == viewer
            }
            world.story.memories = copy.deepcopy(viewer_memories)
        if self.setup.shaping:  # Other seats' shaped rewards can depend on their hidden cards.
            zeros = dict.fromkeys(self.agents, 0.0)
            world.rewards = zeros | {agent: self.rewards[agent]}
            world._cumulative_rewards = zeros | {agent: self._cumulative_rewards[agent]}
        return world

    def world_around(self, games: Array, story: Story, viewer: int, seed: np.uint64) -> Self:
        """Do the work of `resample`, for a game that need not be this env's own.

        Args:
            games: An array whose first game record is the game to resample.
            story: That game's start and actions.
            viewer: The seat to move in that game.
            seed: It decides all that is dealt afresh.

        Returns:
            A copy of this env that plays the resampled game.
        """
        world = self._shallow_copy(from_bytes(games.itemsize, games.dtype))
        single.resample(games, viewer, seed, world.games)
        world._story = story.dealt_around(viewer, world.games.tobytes())
        world._next_seed = seed  # The real env's next seed would reveal its future games.
        world.agent_selection = self.possible_agents[viewer]
        return world

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_window": None, "games": self.games.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # The records are rebuilt with the game's own dtype objects. An unpickled dtype is equal to
        # those but not the same object, which would slow down every call into Numba.
        self.games = from_bytes(state["games"], self.setup.game.state)
        self._sight = self.setup.new_sight()
