"""Starts the games of a batch or `VecEnv` from a user's list of positions, in place of new deals.

A position is a game in mid-play, as a dict. It may leave things unspecified, such as a hand, and
those are dealt afresh each time it is used. A game record is the NumPy record of one game's true
state.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from twelve.envs import positions
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

# A position is refused if, in this many random deals of its unspecified cards, the game always ends
# before any seat has a choice of actions (a decision).
_MAX_DEALS = 100


class Starts:
    """Hands out positions to the slots of a batch, where a slot is the index of one of its games.

    Slot i plays positions i, i + size, i + 2 × size and so on, wrapping around the list.

    Args:
        setup: The game with its player count and options.
        documents: The positions.
        size: The number of slots.

    Raises:
        TwelveError: If there is no position, or one is impossible or leads to no decision.
    """

    def __init__(self, setup: Setup, documents: Sequence[dict[str, Any]], size: int) -> None:
        if not isinstance(documents, Sequence) or isinstance(documents, str) or not documents:
            raise TwelveError("positions must be a list of one or more positions")
        self._setup = setup
        self._size = size
        self._positions: list[bytes | dict[str, Any]] = []
        for index, document in enumerate(documents):
            try:
                self._positions.append(self._prepare(document))
                self._deal_playable(index, np.uint64(0))  # This raises if it has no decision.
            except TwelveError as error:
                raise TwelveError(f"positions[{index}]: {error}") from error
        self.rewind()

    def _prepare(self, document: dict[str, Any]) -> bytes | dict[str, Any]:
        """Check a position, and return it in the form in which it is kept.

        A fully specified position becomes a game record's bytes, and so is loaded only once.
        """
        games = positions.load(self._setup, document, np.uint64(0))
        is_complete = positions.dump(self._setup, games) == document
        return games.tobytes() if is_complete else copy.deepcopy(document)

    def rewind(self) -> None:
        """Make every slot start again from its first position."""
        self._next_index = np.arange(self._size)

    def _deal_playable(self, index: int, seed: np.uint64) -> tuple[bytes, Array]:
        """Deal position `index`, trying further seeds until it leads to a decision.

        Returns:
            The game record's bytes as it was dealt, and an array with the game at that decision.
        """
        position = self._positions[index]
        for _ in range(_MAX_DEALS):
            if isinstance(position, dict):
                start = positions.load(self._setup, position, seed).tobytes()
            else:
                start = position
            games = from_bytes(start, self._setup.game.state)
            single.settle(games)
            if games["status"][0] == Status.PLAYING:
                return start, games
            seed = np.uint64(single.seed_after(seed))
        raise TwelveError("the position ends before anyone has a decision")

    def place(self, games: Array, row: int, seed: np.uint64) -> bytes:
        """Overwrite `games[row]` with that slot's next position, played up to its first decision.

        Args:
            games: The batch's game records.
            row: The slot.
            seed: The seed for dealing whatever the position leaves unspecified.

        Returns:
            The bytes of the game record as it was dealt, from which the game can be replayed.
        """
        index = self._next_index[row] % len(self._positions)
        start, new_game = self._deal_playable(index, seed)
        # NumPy copies bytes far faster than it copies records.
        games[row : row + 1].view(np.uint8)[:] = new_game.view(np.uint8)
        self._next_index[row] += self._size
        return start
