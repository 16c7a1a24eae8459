"""A sight is what one seat knows, as a record of bytes. Scaled to floats, it is the observation.

Scripted agents read the named fields and networks read the floats, so both have the same facts.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from twelve.envs.core.knowledge import write_counts
from twelve.envs.core.state import LOOK_DEPTH, State, Status
from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Field, Record, field, fields_of, record_type
from twelve.envs.jit.records import copy

BYTE_MAX = 255
FIRST_PLACE = 1 << (LOOK_DEPTH - 1)  # the code of a sequence's first card; each next one halves
_IN_ORDER = "2^-place summed by kind, the first card being ½"


@dataclass(frozen=True)
class Part(Field):
    """One named stretch of the observation."""

    meaning: str
    unit: int  # the stored count that becomes 1.0
    most: int | str  # the largest stored count, or its name among the limits that options set


def part(meaning: str, *shape: int | str, unit: int = 1, most: int | str = 1) -> Any:
    """A shape of "kinds", or of an `EntityKind`'s name, has a value for each such entity."""
    return Part("u1", shape, meaning, unit, most)


class Sight(Record):
    """The parts that `look_at_cards` fills. A game adds its own, and `opponents`."""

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
    """The parts that `look_at_opponent_cards` fills."""

    has_turn: int = part("Whether it is this seat's turn")
    hand_size: int = part("Cards held", unit=8, most="hand")
    known_hand: Array = part(
        "Cards certain to be in the hand, by kind", "kinds", unit=2, most="hand"
    )


def opponent_blocks() -> Any:
    """The last field of a game's sight."""
    return field("opponent", "other_seats")


class EntityKind(NamedTuple):
    """Things of a game's own, such as spaces. Every game has cards and seats as well."""

    names: tuple[str, ...]  # as actions have them
    are_alike: bool = False  # whether the rules treat them all the same


class Relation(NamedTuple):
    """A printed fact that links entities: `matrix[i, j]` is 1 if source i has target j."""

    source: str
    target: str
    matrix: Array


class Layout:
    """The observer's parts, then one block for each opponent, starting on the observer's left."""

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
        self.entities, self.relations = dict(entities or {}), dict(relations or {})
        self._own, self._opponent = fields_of(own), fields_of(opponent)
        del self._own["opponents"]
        sizes = {"kinds": kinds} | {name: len(kind.names) for name, kind in self.entities.items()}
        self._block = record_type(opponent, **sizes)
        self.dtype = record_type(
            own, phases=phases, opponent=self._block, other_seats=seats - 1, **sizes
        )

    def parts(self, players: int) -> dict[str, Part]:
        return self._own | {
            f"opponent_{places}.{name}": each
            for places in range(1, players)
            for name, each in self._opponent.items()
        }

    def _sizes(self, players: int) -> list[int]:
        block = [self._block[name].itemsize for name in self._opponent]
        return [self.dtype[name].itemsize for name in self._own] + block * (players - 1)

    def slices(self, players: int) -> dict[str, slice]:
        bounds = pairwise(accumulate(self._sizes(players), initial=0))
        return dict(zip(self.parts(players), starmap(slice, bounds), strict=True))

    def scales(self, players: int) -> Array:
        """Units are powers of two, so an observation converts back to a sight exactly."""
        units = np.array([each.unit for each in self.parts(players).values()], np.float32)
        return np.repeat(1 / units, self._sizes(players))

    def highs(self, players: int, **limits: int) -> Array:
        counts = [limits.get(str(each.most), each.most) for each in self.parts(players).values()]
        return np.repeat(np.array(counts, np.float32), self._sizes(players)) * self.scales(players)


@inlined
def look_at_cards(game: State, seat: int, sight: Sight) -> None:
    # The phase is shown to the seat to move alone: it would tell what that seat holds.
    if seat == game.seat and game.status == Status.PLAYING:
        sight.phase[game.phase] = 1
    sight.my_turn = seat == game.turn_seat
    sight.turns_left = min(game.max_turns - game.turn, BYTE_MAX)
    copy(game.hands[seat], sight.hand)
    sight.hand_size = game.hand_sizes[seat]
    if seat == game.seat:
        for place in range(game.offer_size):
            sight.offer[game.offer[place]] += FIRST_PLACE >> place
    for place in range(game.known_deck[seat]):
        sight.known_deck[game.deck[game.deck_size - 1 - place]] += FIRST_PLACE >> place
    sight.deck_size = game.deck_size
    copy(game.discard_counts, sight.discard)
    if game.discard_size > 0:
        sight.discard_top[game.discard[game.discard_size - 1]] = 1


@inlined
def look_at_opponent_cards(game: State, seat: int, holder: int, opponent: Opponent) -> None:
    opponent.has_turn = holder == game.turn_seat
    opponent.hand_size = game.hand_sizes[holder]
    if game.open_hands:
        copy(game.hands[holder], opponent.known_hand)
    else:
        write_counts(game, game.known_hands[seat, holder], opponent.known_hand)


@compiled
def marked(flags: Array) -> int:
    """The index of the first flag that is set, or -1."""
    for index in range(len(flags)):
        if flags[index]:
            return index
    return -1


@compiled
def card_at(order: Array, place: int) -> int:
    """The kind at `place` in an offer or a known deck, or -1 if that card is not known."""
    for kind in range(len(order)):
        if int(order[kind]) & (FIRST_PLACE >> place):
            return kind
    return -1
