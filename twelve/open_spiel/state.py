"""The `pyspiel.State` for either of our games.

A game opens with eight chance nodes, each of which draws one byte of a seed. The seed decides every
shuffle and die, so there are no more chance nodes. From then on the state passes each call to a
`Course`, which holds the game in progress.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from twelve.envs.core import single
from twelve.envs.jit.compiled import Array
from twelve.envs.render.scene import Scene
from twelve.open_spiel.course import Course
from twelve.open_spiel.transcript import observation_of
from twelve.support.errors import IllegalAction, TwelveError, whole_number

SEED_BYTES = 8
BYTE_VALUES = 256
_CHANCE_OUTCOMES = [(byte, 1 / BYTE_VALUES) for byte in range(BYTE_VALUES)]
_CHANCE = int(pyspiel.PlayerId.CHANCE)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """One moment of a game, including its hidden cards and all its future shuffles and dice.

    A clone has the same cards and dice, so a search that must not cheat has to start from
    `resample_from_infostate`.

    Args:
        game: The `SpielGame` that the state belongs to.
        course: The game in progress, or None to start at the first chance node.
    """

    def __init__(self, game: pyspiel.Game, course: Course | None = None) -> None:
        super().__init__(game)
        # OpenSpiel clones a state by deep copies of its attributes, and serializes it by pickling
        # them. So stored states depend on this attribute's name.
        self.course = course

    def current_player(self) -> int:
        """Return the seat to move, or OpenSpiel's id for a chance node or a finished game."""
        if self.course is None:
            return _CHANCE
        return _TERMINAL if self.course.mover == single.OVER else self.course.mover

    def is_terminal(self) -> bool:
        """Return whether the game has ended, or was cut off by `max_turns`."""
        return self.current_player() == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Return each value of the seed's next byte, with its probability.

        Raises:
            TwelveError: If this is not a chance node.
        """
        if self.course is not None:
            raise TwelveError(f"only a game's first {SEED_BYTES} nodes are chance nodes")
        return _CHANCE_OUTCOMES.copy()

    def _legal_actions(self, player: int) -> list[int]:
        assert self.course is not None
        return self.course.legal_actions()

    def _apply_action(self, action: int) -> None:
        if self.is_terminal():
            raise IllegalAction(f"action {action} is illegal, since the game is over")
        if self.course is not None:
            self.course.play(action)
            return
        # At a chance node the action is a byte of the seed, and the history has the earlier ones.
        byte = whole_number("a chance outcome", action, 0, BYTE_VALUES - 1)
        seed_bytes = [*self.history(), byte]
        if len(seed_bytes) == SEED_BYTES:
            self.course = Course.dealt(self.get_game().setup, int.from_bytes(seed_bytes))

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"seed:{action}"
        names: tuple[str, ...] = self.get_game().setup.game.action_names
        return names[whole_number("action", action, 0, len(names) - 1)]

    def rewards(self) -> list[float]:
        """Return each seat's latest reward. A seat is paid when it is to move, and at the end."""
        if self.course is None:
            return [0.0] * self.num_players()
        return list(self.course.rewards.tolist())

    def returns(self) -> list[float]:
        """Return the sum of each seat's rewards so far."""
        if self.course is None:
            return [0.0] * self.num_players()
        return list(self.course.returns.tolist())

    def checked_seat(self, player: int | None) -> int:
        """Return `player`, or the seat to move if it is None.

        Raises:
            TwelveError: If that is not a seat of this game. Compiled code would not check it.
        """
        player = self.current_player() if player is None else player
        return whole_number("player", player, 0, self.num_players() - 1)

    def observation(self, player: int | None = None) -> Array:
        """Return a seat's observation, which is the same as in `twelve.env`.

        Args:
            player: The observing seat. By default it is the seat to move.

        Returns:
            A `float32` vector, which is all zeros before the game is dealt.
        """
        seat = self.checked_seat(player)
        if self.course is None:
            return np.zeros(self.get_game().setup.observation_size, np.float32)
        observation, _ = observation_of(self.course.setup, self.course.games, seat)
        return observation

    def observation_tensor(self, player: int | None = None) -> list[float]:
        """Return `observation(player)` as a list."""
        # The inherited method is slow: it starts a new game at each call, to learn the size.
        return list(self.observation(player).tolist())

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """Draw anew all that the seat to move cannot know, including future shuffles and dice.

        Args:
            player: The seat to move.
            sampler: A function that returns a uniform random number from 0 to 1.

        Returns:
            A new state that `player` cannot tell from this one. Its `history()` is empty.

        Raises:
            TwelveError: If `player` is not to move. A state made for a waiting seat would show
                which other seat is deciding. That is secret, because a seat decides only when it
                has a choice, which can depend on its hidden cards.
        """
        if self.checked_seat(player) != self.current_player() or self.course is None:
            raise TwelveError(
                f"player_{player} is not to move, and a state can be resampled only for the seat "
                "that is; pass current_player()"
            )
        # A float has too few bits for a seed, so each sample gives half of one.
        high_bits = int(sampler() * 2**32) % 2**32
        low_bits = int(sampler() * 2**32) % 2**32
        seed = np.uint64((high_bits << 32) | low_bits)
        return SpielState(self.get_game(), self.course.resampled(seed))

    def __str__(self) -> str:
        """Describe the state of play with every hand shown. Do not give this to a player."""
        if self.course is None:
            return f"Drawing the seed: {self.history()}"
        return str(Scene(self.course.setup, self.course.games, viewer=None, log=[]))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self.clone()
