"""OpenSpiel's state: a few chance nodes that draw a seed, and then the engine's game."""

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

SEED_BYTES, BYTE_VALUES = 8, 256
_OUTCOMES = [(byte, 1 / BYTE_VALUES) for byte in range(BYTE_VALUES)]
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones a state by deep copies of its attributes, and serializes it by pickle."""

    def __init__(self, game: pyspiel.Game, course: Course | None = None) -> None:
        super().__init__(game)
        self.course = course  # the true game, once it is dealt

    def current_player(self) -> int:
        if self.course is None:
            return _CHANCE
        return _TERMINAL if self.course.mover == single.OVER else self.course.mover

    def is_terminal(self) -> bool:
        return self.current_player() == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self.course is not None:
            raise TwelveError(f"only a game's first {SEED_BYTES} nodes are chance nodes")
        return _OUTCOMES[:]

    def _legal_actions(self, player: int) -> list[int]:
        assert self.course is not None
        return self.course.legal_actions()

    def _apply_action(self, action: int) -> None:
        if self.is_terminal():
            raise IllegalAction(f"action {action} is illegal, since the game is over")
        if self.course is not None:
            self.course.play(action)
            return
        drawn = [*self.history(), whole_number("a chance outcome", action, 0, BYTE_VALUES - 1)]
        if len(drawn) == SEED_BYTES:
            self.course = Course.dealt(self.get_game().setup, int.from_bytes(drawn))

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"seed:{action}"
        names: tuple[str, ...] = self.get_game().setup.game.action_names
        return names[whole_number("action", action, 0, len(names) - 1)]

    def rewards(self) -> list[float]:
        return list(self.course.rewards.tolist()) if self.course else [0.0] * self.num_players()

    def returns(self) -> list[float]:
        return list(self.course.returns.tolist()) if self.course else [0.0] * self.num_players()

    def seat(self, player: int | None) -> int:
        """By default the seat to move. Compiled code checks no bounds of its own."""
        player = self.current_player() if player is None else player
        return whole_number("player", player, 0, self.num_players() - 1)

    def observation(self, player: int | None = None) -> Array:
        """`observation_tensor` as an array."""
        seat = self.seat(player)
        if self.course is None:
            return np.zeros(self.get_game().setup.observation_size, np.float32)
        return observation_of(self.course.setup, self.course.games, seat)[0]

    def observation_tensor(self, player: int | None = None) -> list[float]:
        # The inherited method makes a new game at each call, to learn the tensor's size.
        return list(self.observation(player).tolist())

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A world that the seat to move cannot tell from this one. Its `history()` is empty."""
        if self.seat(player) != self.current_player() or self.course is None:
            # A waiting seat's world would have to pause here too, and so show who has a choice.
            raise TwelveError(f"player_{player} is not to move, so no world can be dealt for it")
        high, low = (int(sampler() * 2**32) % 2**32 for _ in range(2))
        return SpielState(self.get_game(), self.course.resampled(np.uint64(high << 32 | low)))

    def __str__(self) -> str:
        """The whole table, secrets included."""
        if self.course is None:
            return f"Drawing the seed: {self.history()}"
        return str(Scene(self.course.setup, self.course.games, None, []))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self.clone()
