"""The description of a game that the adapters, agents and tools work from."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from twelve.envs.core.sight import Layout
from twelve.envs.core.state import Event
from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError

View: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    version: int  # bumped by any change to rules, observations or rewards
    player_counts: range
    default_players: int
    is_zero_sum: bool
    lengths: range  # of the option, named after the game, that shortens it
    state: np.dtype[Any]
    hand_limit: int
    copies: Array
    layout: Layout
    action_names: tuple[str, ...]
    kind_names: tuple[str, ...]
    phases: type[IntEnum]
    piles: Mapping[str, str]  # the face-down piles, each with the field that holds its size
    subjects: Mapping[Event, tuple[str, ...]]  # names for events that are not about a kind of card
    view: Callable[[Any, Any], View]  # the game's own keys, from a game and a sight

    @property
    def env_id(self) -> str:
        return f"twelve/{self.name}-v{self.version}"

    def check_version(self, version: object, source: str) -> None:
        if version != self.version:
            raise TwelveError(
                f"{source} is for {self.name}-v{version}, but this release plays "
                f"{self.name}-v{self.version}"
            )

    def module(self, name: str) -> Any:
        """This game's `position`, `narration` or `drawing`, imported only when it is wanted."""
        return importlib.import_module(f"twelve.envs.{self.name}.{name}")
