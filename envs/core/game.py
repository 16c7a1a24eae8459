"""`Game`, the description through which the shared environments, agents and tools use a game.

Two NumPy records recur here. The game record holds one game's true state, with its options. A sight
holds one seat's observation as bytes.
"""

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

View: TypeAlias = dict[str, Any]  # What one seat knows, as a dict that is ready for JSON.


class Option(NamedTuple):
    """A rule that users can vary with a keyword argument.

    Attributes:
        field: The field of the game record from which compiled code reads the option.
        values: The allowed values. A number from a range is stored as it is, and a value from a
            tuple is stored as its index.
        default: The value if the user gives none.
    """

    field: str
    values: range | tuple[Any, ...]
    default: Any

    def checked(self, name: str, options: Mapping[str, Any]) -> Any:
        """Return `options[name]`, or the default if it is absent.

        Raises:
            TwelveError: If the value is not allowed.
        """
        value = options.get(name, self.default)
        if isinstance(self.values, range):
            return whole_number(name, value, self.values[0], self.values[-1])
        for allowed in self.values:
            # The type is compared too, so that 1 is not taken for True.
            if isinstance(value, type(allowed)) and value == allowed:
                return value
        raise unknown(name, value, self.values)

    def stored(self, value: Any) -> int:
        """Return the integer that stands for an allowed value in the game record."""
        return int(value) if isinstance(self.values, range) else self.values.index(value)


class Words(Protocol):
    """The functions that put a game into words. A game's `narration` module supplies them.

    Each `scene` is a `render.viewpoint.Viewpoint`: the game as one viewer sees it.
    """

    def title(self, name: str, times_played: int | None = None) -> str:
        """Return the display name of a card, space or character, given its name in the code.

        When a card is played, `times_played` says how often its kind has been played before. A game
        whose cards of one kind have different printed names uses it to pick one.
        """

    def table(self, scene: Any) -> list[str]:
        """Return the lines that this game adds to the text form of a scene."""

    def choice(self, action: str, scene: Any) -> str:
        """Return the words in which a legal action, given by its name, is offered to a person."""


class Rulebook(NamedTuple):
    """A game's rules under given options, in words that a stranger can play from."""

    goal: str
    course: list[str]  # Paragraphs on how the game is prepared, and then on how a turn goes.
    meanings: dict[str, str]  # What each card, space and the like does, by its name.


@dataclass(frozen=True)
class Game:
    """All that shared code needs to know of one game, apart from its compiled rules.

    Attributes:
        name: The name that users pass, such as "labors".
        title: The full name, for people to read.
        version: The env version. Any change to rules, observations or rewards increases it.
        player_counts: The allowed numbers of players.
        default_players: The number of players if the user gives none.
        is_zero_sum: Whether the seats' win rewards always have the same total. A win reward is 1
            for a win and 0 for a loss, and players who tie on points share the 1.
        has_scores: Whether the game implements `engine.score`.
        options: The options that only this game has, by name.
        check: Given a game record with the options set, it raises `TwelveError` if the game cannot
            be played under them.
        hand_limit: The hand limit of the printed rules.
        copies: How many cards of each kind the printed deck has.
        state: The dtype of the game record.
        layout: The named fields of the sight, called parts, and their places in the observation.
        action_names: The name of each action, as "verb" or "verb:subject", where the subject is
            what the verb acts on, as in "move:greece".
        kind_names: The name of each kind of card.
        phases: The types of decision.
        piles: For each face-down pile's field in the game record, the field that holds its size.
        secrets: What a seat keeps secret besides its hand. Each key names a part of the sight, such
            as "favorites" for the secret goal cards of Twelve Brothers. What other seats know of it
            is in the part with the prefix "known_". The part is an array, and the key's value has
            a name for each of its elements, such as the twelve brothers' names.
        events: The events that only this game has.
        accounts: For each event, who sees it and how it is worded. If one of the game's own events
            is missing here, the other seats do not see it.
        view: Given the game record and a seat's sight, it returns this game's keys of the `View`.
        words: The functions that put the game into words.
        rulebook: Given a game record with the options set, it returns the rules in words.
        positions: It returns the game's `PositionFormat`, which saves and loads a game in mid-play.
            This is a function so as to put off the slow import of pydantic.
        tabletop: A `Tabletop` class, which lays the game out as a picture. Without one, pictures
            show the lines of `words.table`.
    """

    name: str
    title: str
    version: int
    player_counts: range
    default_players: int
    is_zero_sum: bool
    has_scores: bool
    options: Mapping[str, Option]
    check: Callable[[Any], None]
    hand_limit: int
    copies: Array
    state: np.dtype[Any]
    layout: Layout
    action_names: tuple[str, ...]
    kind_names: tuple[str, ...]
    phases: type[IntEnum]
    piles: Mapping[str, str]
    secrets: Mapping[str, tuple[str, ...]]
    events: type[IntEnum]
    accounts: Mapping[int, Account]
    view: Callable[[Any, Any], View]
    words: Words
    rulebook: Callable[[Any], Rulebook]
    positions: Callable[[], Any]
    tabletop: Any = None

    def __post_init__(self) -> None:
        if len(self.action_names) > MAX_ACTIONS:
            raise TwelveError(
                f"{self.name} has {len(self.action_names)} actions, but a game can have at most "
                f"{MAX_ACTIONS}"
            )

    @property
    def env_id(self) -> str:
        """The id under which PettingZoo knows the game."""
        return f"twelve/{self.name}-v{self.version}"

    @property
    def main_secret(self) -> tuple[str, tuple[str, ...]]:
        """What beliefs are about, with its entries' names: the first of `secrets`, or the hands."""
        return next(iter(self.secrets.items()), ("hands", self.kind_names))

    @cached_property
    def all_accounts(self) -> dict[str, Account]:
        """The `Account` of each event by name: first those common to all games, then this one's."""
        events = [*Event, *self.events]
        declared = {**ACCOUNTS, **self.accounts}
        accounts = {event.name.lower(): declared.get(event, Account()) for event in events}
        # A repeated name shortens `accounts`, so this catches that as well as wrong numbers.
        if events != list(range(len(accounts))):
            raise TwelveError(
                f"the events of {self.name} need new names, and numbers from FIRST_OWN_EVENT"
            )
        return accounts

    def check_version(self, version: object, source: str) -> None:
        """Raise `TwelveError` unless something that was stored is for this version of the game.

        Args:
            version: The env version that it was stored with.
            source: What the message calls it, such as "the position".
        """
        if version != self.version:
            raise TwelveError(
                f"{source} is for {self.name}-v{version}, but this release plays "
                f"{self.name}-v{self.version}"
            )
