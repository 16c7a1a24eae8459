"""The description of a game that the adapters, agents and tools work from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from twelve.envs.core.events import ACCOUNTS, Account, Event
from twelve.envs.core.sight import Layout
from twelve.envs.core.state import MAX_ACTIONS
from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError, unknown, whole_number

View: TypeAlias = dict[str, Any]


class Option(NamedTuple):
    """A rule that can be varied. Compiled code reads it from `field` of the game's record."""

    field: str
    values: range | tuple[Any, ...]  # one of a tuple is stored as its index
    default: Any

    def checked(self, name: str, given: Mapping[str, Any]) -> Any:
        value = given.get(name, self.default)
        if isinstance(self.values, range):
            return whole_number(name, value, self.values[0], self.values[-1])
        if not any(isinstance(value, type(each)) and value == each for each in self.values):
            raise unknown(name, value, self.values)
        return value

    def stored(self, value: Any) -> int:
        return int(value) if isinstance(self.values, range) else self.values.index(value)


class Words(Protocol):
    """What a game's `narration` module offers. Each `scene` is a `render.viewpoint.Viewpoint`."""

    def title(self, name: str, times_played: int | None = None) -> str:
        """How a card, or any other subject of an event, is written."""

    def table(self, scene: Any) -> list[str]:
        """The game's own lines in the table as text."""

    def choice(self, action: str, scene: Any) -> str:
        """A legal action, for a person."""


class Rulebook(NamedTuple):
    """A game's rules at one table, in words that a stranger can play from."""

    goal: str
    course: list[str]  # paragraphs, on the setup and then on a turn
    meanings: dict[str, str]  # of each card, space and the like, by name


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    version: int  # bumped by any change to rules, observations or rewards
    player_counts: range
    default_players: int
    is_zero_sum: bool
    has_scores: bool  # whether it implements `engine.score`
    options: Mapping[str, Option]  # its own
    check: Callable[[Any], None]  # given its `Rules`, refuses those that cannot be played
    hand_limit: int  # as printed
    copies: Array  # of each kind of card, as printed
    state: np.dtype[Any]
    layout: Layout
    action_names: tuple[str, ...]
    kind_names: tuple[str, ...]
    phases: type[IntEnum]
    piles: Mapping[str, str]  # the face-down piles, each with the field that holds its size
    # Beside its hand, each part of a seat's sight that the others know only as `known_` that part,
    # with the names of its entries.
    secrets: Mapping[str, tuple[str, ...]]
    events: type[IntEnum]  # its own
    accounts: Mapping[int, Account]  # an event of its own that has none is secret
    view: Callable[[Any, Any], View]  # the game's own keys, from its state and its sight
    words: Words
    rulebook: Callable[[Any], Rulebook]  # given its `Rules`
    positions: Callable[[], Any]  # gives its `PositionFormat`, whose pydantic is slow to import
    tabletop: Any = None  # a `Tabletop` class; without one, pictures show `words.table`

    def __post_init__(self) -> None:
        if len(self.action_names) > MAX_ACTIONS:
            raise TwelveError(
                f"{self.name} has more than the {MAX_ACTIONS} actions that fit a record"
            )

    @property
    def env_id(self) -> str:
        return f"twelve/{self.name}-v{self.version}"

    @cached_property
    def all_accounts(self) -> dict[str, Account]:
        """For the shared events and its own, by name, in the order of their numbers."""
        events, given = [*Event, *self.events], {**ACCOUNTS, **self.accounts}
        accounts = {event.name.lower(): given.get(event, Account()) for event in events}
        if events != list(range(len(accounts))):
            raise TwelveError(
                f"the events of {self.name} need new names, and numbers from FIRST_OWN_EVENT"
            )
        return accounts

    def check_version(self, version: object, source: str) -> None:
        if version != self.version:
            raise TwelveError(
                f"{source} is for {self.name}-v{version}, but this release plays "
                f"{self.name}-v{self.version}"
            )
