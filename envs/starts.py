"""A list of positions from which the games of a batch or `VecEnv` start and restart."""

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

_TRIES = 100  # deals of what a position leaves open, before it counts as having no decision


class Starts:
    """Slot i plays positions i, i + size, i + 2 × size and so on, round the list."""

    def __init__(self, setup: Setup, documents: Sequence[dict[str, Any]], size: int) -> None:
        if not isinstance(documents, Sequence) or isinstance(documents, str) or not documents:
            raise TwelveError("positions must be a list of one or more positions")
        self._setup, self._size = setup, size
        self._sources: list[bytes | dict[str, Any]] = []
        for index, document in enumerate(documents):
            try:
                self._sources.append(self._checked(document))
                self._playable(index, np.uint64(0))
            except TwelveError as error:
                raise TwelveError(f"positions[{index}]: {error}") from error
        self.rewind()

    def _checked(self, document: dict[str, Any]) -> bytes | dict[str, Any]:
        """A position that leaves nothing open is loaded only once."""
        games = positions.load(self._setup, document, np.uint64(0))
        is_whole = positions.dump(self._setup, games) == document
        return games.tobytes() if is_whole else copy.deepcopy(document)

    def rewind(self) -> None:
        self._next = np.arange(self._size)

    def _playable(self, index: int, seed: np.uint64) -> tuple[bytes, Array]:
        source = self._sources[index]
        for _ in range(_TRIES):
            start = source
            if isinstance(start, dict):
                start = positions.load(self._setup, start, seed).tobytes()
            games = from_bytes(start, self._setup.game.state)
            single.settle(games)
            if games["status"][0] == Status.PLAYING:
                return start, games
            seed = np.uint64(single.seed_after(seed))
        raise TwelveError("the position ends before anyone has a decision")

    def place(self, games: Array, row: int, seed: np.uint64) -> bytes:
        """Put the slot's next position, dealt from `seed`, in `games`. Returns how it started."""
        start, placed = self._playable(self._next[row] % len(self._sources), seed)
        games[row : row + 1].view(np.uint8)[:] = placed.view(np.uint8)
        self._next[row] += self._size
        return start
