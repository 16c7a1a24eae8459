"""Declares and fills the parts of the observation that all games share.

A sight is what one seat knows, as a NumPy record of bytes. Each of its fields is called a part. The
observation is the same bytes as a flat array, each divided by its part's unit. Rule-based agents
read the named parts and networks read the floats, so both have the same facts.

A short sequence of cards, such as the known top of the deck, is stored with one byte for each kind
of card. That byte has the bit `FIRST_PLACE >> i` set if card i of the sequence is of that kind. The
offer, three cards that a seat has drawn in order to keep one, is stored in this way too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from twelve.envs.core.knowledge import write_counts
from twelve.envs.core.state import LOOK_DEPTH, Sees, State, Status
from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Field, Record, field, fields_of, record_type
from twelve.envs.jit.records import copy

BYTE_MAX = 255
FIRST_PLACE = 1 << (LOOK_DEPTH - 1)  # The bit for the first card of a sequence.
_IN_ORDER = "2^-place summed by kind, the first card being ½"


@dataclass(frozen=True)
class Part(Field):
    """The declaration of one part of a sight. `part` explains the attributes."""

    meaning: str
    unit: int
    most: int | str


def part(meaning: str, *shape: int | str, unit: int = 1, most: int | str = 1) -> Any:
    """Declare a part in the body of a `Sight` or `Opponent` class.

    Args:
        meaning: What the part says, for the manual.
        *shape: Its length, unless it is a single byte. That is a number, "kinds" for a byte for
            each kind of card, or a key of the layout's `entities` for a byte for each of those.
        unit: The stored count that becomes 1.0 in the observation. It must be a power of two.
        most: The largest count that can be stored. If it depends on the game's options, name the
            limit: "hand" (the largest hand), "cards" (the whole deck) or "copies" (of the commonest
            kind).
    """
    return Part("u1", shape, meaning, unit, most)


class Sight(Record):
    """The parts that every game's sight has, which `look_at_cards` fills.

    A game's subclass adds its own parts, and last of all `opponents = opponent_blocks()`.
    """

    phase: Array = part("The kind of decision; zeros for a seat that is not to move", "phases")
    my_turn: int = part("Whether it is the observer's turn")
    turns_left: int = part("Turns before truncation, up to 255", unit=256, most=BYTE_MAX)
    hand: Array = part("Cards held, by kind", "kinds", unit=2, most="hand")
    hand_size: int = part("Cards held", unit=8, most="hand")
    offer: Array = part(f"The offer in the order drawn: {_IN_ORDER}", "kinds", unit=128, most=127)
    known_deck: Array = part(
        f"The deck's known cards from the top: {_IN_ORDER}", "kinds", unit=128, most=127
    )
    deck_size: int = part("Cards in the deck", unit=64, most="cards")
    discard: Array = part("The discard pile, by kind", "kinds", unit=8, most="copies")
    discard_top: Array = part("The discard pile's top card", "kinds")


class Opponent(Record):
    """What a seat knows of one opponent. `look_at_opponent_cards` fills these shared parts."""

    has_turn: int = part("Whether it is this seat's turn")
    hand_size: int = part("Cards held", unit=8, most="hand")
    known_hand: Array = part(
        "Cards certain to be in the hand, by kind", "kinds", unit=2, most="hand"
    )


def opponent_blocks() -> Any:
    """Declare a sight's last field: an `Opponent` record for each other seat."""
    return field("opponent", "other_seats")


class EntityKind(NamedTuple):
    """A type of thing that only one game has, such as the spaces of its board.

    Each such thing is an entity. `twelve.entities` rearranges an observation into tables with a row
    for each entity. Cards and seats need no declaration.
    """

    names: tuple[str, ...]  # As the actions spell them, such as "crete" in "move:crete".
    are_alike: bool = False  # Whether the rules treat them all the same.


class Relation(NamedTuple):
    """A fixed link between two kinds of entity, such as a quest and the cards that pay for it.

    `matrix[i, j]` is 1 if entity i of the kind `source` is linked to entity j of the kind `target`.
    """

    source: str
    target: str
    matrix: Array


class Layout:
    """Says where each part lies in a game's sight and observation.

    The observer's parts come first. One block follows for each opponent, starting on the observer's
    left. A sight has blocks for the largest number of players, and an observation leaves out those
    that are not in use.

    Args:
        own: The game's subclass of `Sight`.
        opponent: `Opponent`, or the game's subclass of it.
        seats: The largest number of players.
        kinds: The number of kinds of card.
        phases: The number of phases.
        entities: The game's own kinds of entity, by name.
        relations: The links between kinds of entity, by name.

    Attributes:
        dtype: The NumPy dtype of the sight.
    """

    def __init__(
        self,
        own: type[Sight],
        opponent: type[Opponent],
        seats: int,
        kinds: int,
        phases: int,
        entities: Mapping[str, EntityKind] | None = None,
        relations: Mapping[str, Relation] | None = None,
    ) -> None:
        self.entities = dict(entities or {})
        self.relations = dict(relations or {})
        self._observer_parts = fields_of(own)
        del self._observer_parts["opponents"]
        self._opponent_parts = fields_of(opponent)
        sizes = {"kinds": kinds}
        for name, entity_kind in self.entities.items():
            sizes[name] = len(entity_kind.names)
        self._opponent_dtype = record_type(opponent, **sizes)
        self.dtype = record_type(
            own, phases=phases, opponent=self._opponent_dtype, other_seats=seats - 1, **sizes
        )

    def parts(self, players: int) -> dict[str, Part]:
        """Return the observation's parts in order, named like "hand" or "opponent_1.has_turn"."""
        parts = dict(self._observer_parts)
        for opponent in range(1, players):
            for name, declaration in self._opponent_parts.items():
                parts[f"opponent_{opponent}.{name}"] = declaration
        return parts

    def _lengths(self, players: int) -> list[int]:
        """Return the length of each of the `parts`."""
        observer = [self.dtype[name].itemsize for name in self._observer_parts]
        opponent = [self._opponent_dtype[name].itemsize for name in self._opponent_parts]
        return observer + opponent * (players - 1)

    def slices(self, players: int) -> dict[str, slice]:
        """Return each part's slice of the observation, by the part's name."""
        slices = {}
        start = 0
        for name, length in zip(self.parts(players), self._lengths(players), strict=True):
            slices[name] = slice(start, start + length)
            start += length
        return slices

    def scales(self, players: int) -> Array:
        """Return the float32 factor that turns each byte of a sight into the observation's value.

        The factors are powers of two, so an observation converts back to a sight exactly.
        """
        units = [declaration.unit for declaration in self.parts(players).values()]
        return np.repeat(1 / np.array(units, np.float32), self._lengths(players))

    def highs(self, players: int, **limits: int) -> Array:
        """Return the upper bound of each value of the float32 observation.

        Args:
            players: The number of players.
            **limits: The value of each limit, such as "hand", that a part names as its `most`.
        """
        bounds = [declaration.most for declaration in self.parts(players).values()]
        counts = [limits[most] if isinstance(most, str) else most for most in bounds]
        byte_highs = np.repeat(np.array(counts, np.float32), self._lengths(players))
        highs: Array = byte_highs * self.scales(players)
        return highs


@inlined
def look_at_cards(game: State, seat: int, sight: Sight) -> None:
    """Fill the shared parts of a zeroed sight with what `seat` knows of the game record."""
    # Only the seat to move sees the phase, which can tell what cards that seat holds.
    if seat == game.seat and game.status == Status.PLAYING:
        sight.phase[game.phase] = 1
    sight.my_turn = seat == game.turn_seat
    sight.turns_left = min(game.max_turns - game.turn, BYTE_MAX)
    copy(game.hands[seat], sight.hand)
    sight.hand_size = game.hand_sizes[seat]
    if seat == game.seat:
        for index in range(game.offer_size):
            sight.offer[game.offer[index]] += FIRST_PLACE >> index
    for depth in range(game.known_deck[seat]):
        kind = game.deck[game.deck_size - 1 - depth]
        sight.known_deck[kind] += FIRST_PLACE >> depth
    sight.deck_size = game.deck_size
    copy(game.discard_counts, sight.discard)
    if game.discard_size > 0:
        sight.discard_top[game.discard[game.discard_size - 1]] = 1


@inlined
def look_at_opponent_cards(game: State, seat: int, holder: int, opponent: Opponent) -> None:
    """Fill the shared parts of a zeroed block with what `seat` knows of the seat `holder`."""
    opponent.has_turn = holder == game.turn_seat
    opponent.hand_size = game.hand_sizes[holder]
    if game.sees[seat] == Sees.USUAL:
        write_counts(game, game.known_hands[seat, holder], opponent.known_hand)
    elif game.sees[seat] == Sees.ALL:
        copy(game.hands[holder], opponent.known_hand)


@compiled
def marked(flags: Array) -> int:
    """Return the index of the first flag that is set, or -1. This decodes a one-hot part."""
    for index in range(len(flags)):
        if flags[index]:
            return index
    return -1


@compiled
def card_at(sequence: Array, index: int) -> int:
    """Return the kind of card `index` in a sight's `offer` or `known_deck`, or -1 if unknown."""
    for kind in range(len(sequence)):
        if int(sequence[kind]) & (FIRST_PLACE >> index):
            return kind
    return -1
