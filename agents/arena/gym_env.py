"""The Gymnasium environment, in which one learner plays and its opponents move inside `step`.

It wraps the PettingZoo (AEC) environment, which has a step for every seat's decision.
"""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from twelve.agents.arena.attributes import OptionAttributes
from twelve.agents.arena.gym_seeds import SeededEnv
from twelve.agents.arena.runner import CALLER, seat_streams
from twelve.agents.arena.seating import Opponents
from twelve.agents.base import Agent, consult, subscribe_to_ending
from twelve.envs.aec import TwelveEnv
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, next_noise
from twelve.envs.core.game import View
from twelve.envs.jit.compiled import Array
from twelve.envs.render import window
from twelve.support.errors import TwelveError, unknown

_ONLY_ROW = np.zeros(1, np.int64)


class TwelveGymEnv(OptionAttributes, SeededEnv):
    """One learner against fixed opponents, as `gymnasium.make("twelve/Labors-v0")` gives it.

    The learner takes a random seat in each game. An observation is a float32 vector of what that
    seat knows, and `action_masks` gives the legal actions.

    Args:
        game: "labors" or "brothers".
        opponents: One agent for all the other seats; a list of agents for those seats, starting on
            the learner's left; or a dict from agents to weights, from which one is drawn for each
            game.
        render_mode: "ansi", "rgb_array", "human" or None.
        viewer: Whose view `render` shows: a name such as "player_1", or "all" for every secret.
            By default it is the learner's.
        **options: The game's options, as in `twelve.env`, such as `players` and `reward`.

    Attributes:
        learner: The name of the learner's seat in the current game, such as "player_1".
        aec: The PettingZoo environment inside. Its option `sees` goes by seat in the current game.

    Raises:
        TwelveError: If the game, an option or an opponent is invalid.

    Example:
        >>> env = gymnasium.make("twelve/Brothers-v0", players=3, opponents="greedy")
        >>> observation, info = env.reset(seed=0)
        >>> action = env.action_space.sample(env.unwrapped.action_masks())
        >>> observation, reward, terminated, truncated, info = env.step(action)
    """

    metadata = copy.deepcopy(window.METADATA)  # It is a copy because wrappers write to it.
    render_modes = tuple(metadata["render_modes"])

    # `reset` sets these for each game.
    _agents: list[Agent]  # The game keeps its opponents, even if `opponents` is assigned.
    _seated: Array  # For each seat, an index into `_agents`, or CALLER for the learner.
    _streams: Array  # The state of each seat's random generator.

    def __init__(
        self,
        game: str,
        opponents: Opponents = "greedy",
        render_mode: str | None = None,
        viewer: str | None = None,
        **options: Any,
    ) -> None:
        self.aec = TwelveEnv(game, **options)
        self.setup = self.aec.setup
        self.opponents = opponents
        self.render_mode = render_mode
        self.viewer = viewer
        self.observation_space = self.setup.observation_space()
        self.action_space = spaces.Discrete(self.setup.action_count)  # type: ignore[assignment]
        self.state_space = self.aec.state_space
        self.state_layout = self.aec.state_layout
        self.action_names = self.aec.action_names
        self.observation_layout = self.aec.observation_layout
        self.learner = self.aec.possible_agents[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a game, and let the opponents play until the learner's first decision.

        Args:
            seed: An integer from 0 to 2**64 - 1, which decides the shuffles, the dice, the seats
                and the opponents' randomness, in this game and the later ones. By default the
                game's seed is drawn from `np_random`.
            options: The only option is `position`, a game in mid-play as JSON. The game starts
                from there, and the learner takes the seat to move.

        Returns:
            The learner's observation, and an empty info dict.

        Raises:
            TwelveError: If the seed, an option or the position is invalid, or an opponent fails.
        """
        options = options or {}
        unknown_names = options.keys() - {"position"}
        if unknown_names:
            raise unknown("reset option", unknown_names.pop(), ["position"])
        if seed is not None:
            self._seed(seed)

        game_seed = self._draw_seed()
        if options.get("position") is not None:
            self._start_from_position(game_seed, options)
        else:
            # With a tiny max_turns, a game can end before the learner has a decision.
            while not self._start_from_deal(game_seed):
                game_seed = np.uint64(single.seed_after(game_seed))
        self._set_next_draw(np.uint64(single.seed_after(game_seed)))

        if self.render_mode == "human":
            self.render()
        return self.aec.observe(self.learner)["observation"], {}

    def _start_from_deal(self, seed: np.uint64) -> bool:
        """Play a new game up to the learner's first decision, and return whether it has one."""
        self.aec.reset(int(seed))
        learner_seat = self._seat_opponents(seed)
        if self.aec.start != int(seed):  # The AEC env skipped this game, as it has no decision.
            return False
        self._seat_learner(learner_seat)
        self._subscribe_opponents()
        self._play_opponents()
        return not self.aec.is_over

    def _start_from_position(self, seed: np.uint64, options: dict[str, Any]) -> None:
        self.aec.reset(int(seed), options)
        drawn_seat = self._seat_opponents(seed)
        if self.aec.is_over:
            raise TwelveError("the position ends before anyone has a decision")
        # Rotate the seating, so that the learner gets the seat whose decision it is.
        seat_to_move = self.aec.seat_of(self.aec.agent_selection)
        self._seat_learner(seat_to_move)
        self._seated = np.roll(self._seated, seat_to_move - drawn_seat)
        self._subscribe_opponents()

    def _seat_learner(self, seat: int) -> None:
        """Give the learner a seat in the game that has just begun, and count `sees` from there."""
        self.learner = self.aec.possible_agents[seat]
        if not self.setup.is_symmetric:
            self.aec.setup = self.setup.rotated(seat)
            self.aec.begin(self.aec.require_start())
        self.aec.games["focal_seat"] = seat

    def _seat_opponents(self, seed: np.uint64) -> int:
        """Seat the opponents for the game with this seed, and return the learner's seat."""
        seated = np.zeros((1, self.setup.players), np.int64)
        learner_seats = np.zeros(1, np.int64)
        self.seating.seat(_ONLY_ROW, np.array([seed]), False, seated, learner_seats)
        self._seated = seated[0]
        self._agents = self.seating.agents
        self._streams = seat_streams(seed, self.setup.players)
        return int(learner_seats[0])

    def _subscribe_opponents(self) -> None:
        """Arrange for each opponent's `finish` to be called, even if it never has a decision."""
        for seat, index in enumerate(self._seated.tolist()):
            if index != CALLER:
                subscribe_to_ending(self._agents[index], self.aec.story, seat)

    def _play_opponents(self) -> float:
        """Play until the learner is to move or the game ends, and return the learner's reward."""
        aec = self.aec
        reward = 0.0
        while not aec.is_over and aec.agent_selection != self.learner:
            seat = aec.seat_of(aec.agent_selection)
            agent = self._agents[self._seated[seat]]
            noise = next_noise(self._streams[seat : seat + 1])
            aec.step(consult(agent, aec, with_figures=False, noise=noise).actions)
            reward += aec.rewards[self.learner]
        return reward

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the opponents' until the learner is to move again.

        Args:
            action: The index of an action that `action_masks` allows.

        Returns:
            `(observation, reward, terminated, truncated, info)`. The reward includes what the
            learner earned during the opponents' moves, and `truncated` means that `max_turns` was
            reached. The info is empty until the game ends. Then it has `win` (the learner's reward
            for the result alone, without shaping), `opponent` (the name of the agent on its left)
            and, in Labors, `scores`.

        Raises:
            IllegalAction: If the action is illegal, unless `on_illegal="terminate"`.
            TwelveError: If no game is in progress, or an opponent fails.
        """
        aec = self.aec
        # Another seat is still to move only if its agent raised an exception in the last step.
        if aec.start is None or aec.is_over or aec.agent_selection != self.learner:
            raise TwelveError("no game is in progress; call reset() first")
        aec.step(action)
        reward = aec.rewards[self.learner]
        reward += self._play_opponents()
        if self.render_mode == "human":
            self.render()
        return (
            aec.observe(self.learner)["observation"],
            reward,
            aec.terminations[self.learner],
            aec.truncations[self.learner],
            self._final_info() if aec.is_over else {},
        )

    def _final_info(self) -> dict[str, Any]:
        seat = self.aec.seat_of(self.learner)
        on_the_left = self._agents[self._seated[(seat + 1) % self.setup.players]]
        win = single.final_rewards(self.aec.games)[seat]
        return {"win": win, "opponent": on_the_left.name, **self.aec.infos[self.learner]}

    def action_masks(self) -> Array:
        """Return the learner's legal actions, under the name that sb3-contrib looks for.

        Returns:
            An int8 vector with 1 for each legal action. Once the game is over it is all ones,
            because Gymnasium's vector envs ask for one more action, which they ignore.
        """
        action_mask = self.aec.observe(self.learner)["action_mask"]
        return np.ones_like(action_mask) if self.aec.is_over else action_mask

    def view(self, agent: str | None = None) -> View:
        """Return what one seat knows, as a dict with named entries.

        Args:
            agent: The seat's name, such as "player_1". By default it is the learner's.

        Returns:
            A dict that is ready for JSON. A list with an entry for each seat starts with the
            observing seat.
        """
        return self.aec.view(agent or self.learner)

    def state(self) -> Array:
        """Return the true state, secrets included, as a vector for a centralized critic."""
        return self.aec.state()

    def clone(self) -> Self:
        """Return an independent copy, in which the same actions have the same results."""
        env = self._copy_around(self.aec.clone())
        env._detach_generator()
        return env

    def resample(self, seed: int | None = None) -> Self:
        """Make a copy in which all that the learner cannot know is dealt afresh.

        Args:
            seed: The seed for what is dealt, for the opponents' randomness and for the copy's
                later games. By default it comes from the operating system.

        Returns:
            The copy, which waits at the same decision.

        Raises:
            TwelveError: If no game is in progress, or the seed is invalid.
        """
        copy_seed = checked_seed(seed)
        env = self._copy_around(self.aec.resample(int(copy_seed)))
        env._streams = seat_streams(copy_seed, len(self._streams))
        env._seed(int(single.seed_after(copy_seed)))
        return env

    def _copy_around(self, aec: TwelveEnv) -> Self:
        """Return a copy of this env that plays in `aec`. It shares the agents and `np_random`."""
        env = copy.copy(self)
        env.aec = aec
        env._seated = self._seated.copy()
        env._streams = self._streams.copy()
        return env

    def render(self) -> Any:
        """Show the game as `viewer` sees it.

        Returns:
            A text for `render_mode="ansi"`, an image array for "rgb_array", and None for "human",
            which draws in a window.
        """
        return self.aec.show(self.render_mode, self.viewer or self.learner)

    def close(self) -> None:
        """Close the window, if one is open."""
        self.aec.close()
