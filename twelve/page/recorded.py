"""What a page reads of a game. A `Replay` has all of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from twelve.agents.asking import Assessment
from twelve.agents.notes import Note
from twelve.envs.aec import TwelveEnv
from twelve.envs.options import Setup


class Recorded(Protocol):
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
