"""OpenSpiel's two kinds of observer: of the present, and with perfect recall."""

import numpy as np

from twelve.envs.options import Setup
from twelve.open_spiel.state import SpielState
from twelve.open_spiel.transcript import view_text
from twelve.support.errors import TwelveError


class Observer:
    """The AEC env's observation as the tensor, with its parts by name, and its view as a string."""

    def __init__(self, setup: Setup) -> None:
        self.tensor = np.zeros(setup.observation_size, np.float32)
        parts = setup.game.layout.slices(setup.players)
        self.dict = {name: self.tensor[part] for name, part in parts.items()}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = state.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        seat, course = state.seat(player), state.course
        return f"player_{seat}" if course is None else view_text(course.setup, course.games, seat)


class RecallingObserver:
    """The information state. It has no tensor, which would have to hold a game of any length."""

    tensor = None

    def __init__(self) -> None:
        self.dict: dict[str, object] = {}

    def set_from(self, state: SpielState, player: int) -> None:
        raise TwelveError("there is no information-state tensor; use the observation tensor")

    def string_from(self, state: SpielState, player: int) -> str:
        seat, course = state.seat(player), state.course
        return f"player_{seat}" if course is None else course.information_state(seat)
