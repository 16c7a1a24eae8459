"""The parts of a `Replay`, a saved game, that its web page is built from.

`Replay.page` imports this package. To avoid a circular import, the package uses this protocol and
does not import `Replay`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from twelve.agents.asking import Assessment
from twelve.agents.notes import Note
from twelve.envs.aec import TwelveEnv
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup


class Recorded(Protocol):
    """A recorded game. `twelve.Replay` describes each member."""

    @property
    def setup(self) -> Setup: ...
    @property
    def actions(self) -> Sequence[int]: ...
    @property
    def agents(self) -> Sequence[str]: ...
    @property
    def identities(self) -> Sequence[str | None]: ...
    @property
    def assessments(self) -> Mapping[int, Assessment]: ...
    @property
    def notes(self) -> Sequence[Note]: ...
    def steps(self) -> Iterator[tuple[TwelveEnv, int | None]]: ...
    def game_records(self) -> Array: ...
    def why_it_stops(self) -> list[str]: ...
