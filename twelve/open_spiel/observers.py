"""The observers through which OpenSpiel reads what one seat knows.

OpenSpiel calls `set_from` and then reads `tensor` and `dict`, or it calls `string_from`. A state's
`course` is the game in progress. It is None until the opening chance nodes have drawn the seed.
"""

import numpy as np

from twelve.envs.options import Setup
from twelve.open_spiel.state import SpielState
from twelve.open_spiel.transcript import view_text
from twelve.support.errors import TwelveError


class Observer:
    """Gives a seat's current observation, which is the same as in `twelve.env`.

    Attributes:
        tensor: The observation that `set_from` last wrote.
        dict: A slice of `tensor` for each named part of the observation.
    """

    def __init__(self, setup: Setup) -> None:
        self.tensor = np.zeros(setup.observation_size, np.float32)
        parts = setup.game.layout.slices(setup.players)
        self.dict = {name: self.tensor[part] for name, part in parts.items()}

    def set_from(self, state: SpielState, player: int) -> None:
        """Write the player's observation into `tensor`."""
        self.tensor[:] = state.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        """Return the player's name, followed by what it knows as JSON."""
        seat = state.checked_seat(player)
        if state.course is None:
            return f"player_{seat}"
        return view_text(state.course.setup, state.course.games, seat)


class RecallingObserver:
    """Gives a seat's information state, which is a text of all that it has seen and done.

    There is no tensor, since that would have to hold a game of any length.
    """

    tensor = None

    def __init__(self) -> None:
        self.dict: dict[str, object] = {}

    def set_from(self, state: SpielState, player: int) -> None:
        """Raise `TwelveError`, since there is no tensor to write."""
        raise TwelveError("there is no information-state tensor; use the observation tensor")

    def string_from(self, state: SpielState, player: int) -> str:
        """Return the player's information state."""
        seat = state.checked_seat(player)
        if state.course is None:
            return f"player_{seat}"
        return state.course.information_state(seat)
