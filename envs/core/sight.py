"""A sight is what one seat knows, as a record of bytes. Scaled to floats, it is the observation.

Scripted agents read the named fields and networks read the floats, so both have the same facts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twelve.envs.core.hands import tally_bits
from twelve.envs.core.state import LOOK_DEPTH, Status
from twelve.envs.core.tally import unpack
from twelve.envs.jit.compiled import Array, Record, compiled, inlined
from twelve.envs.jit.records import copy, record_type

BYTE_MAX = 255
FIRST_PLACE = 1 << (LOOK_DEPTH - 1)  # the code of a sequence's first card; each next one halves


@dataclass(frozen=True)
class Part:
    """One named stretch of the observation."""

    name: str
    size: int
    meaning: str
    unit: int = 1  # the stored count that becomes 1.0
    most: int = 1  # the largest stored count


def card_parts(kinds: int, copies: int, cards: int, hand_max: int) -> list[Part]:
    """The parts that `look_at_cards` fills."""
    order = "2^-place summed by kind, the first card being ½"
    return [
        Part("my_turn", 1, "Whether it is the observer's turn"),
        Part("turns_left", 1, "Turns before truncation, up to 255", 256, BYTE_MAX),
        Part("hand", kinds, "Cards held, by kind", 2, hand_max),
        Part("hand_size", 1, "Cards held", 8, hand_max),
        Part("offer", kinds, f"The offer in the order drawn: {order}", 128, 127),
        Part("known_deck", kinds, f"The deck's known cards from the top: {order}", 128, 127),
        Part("deck_size", 1, "Cards in the deck", 64, cards),
        Part("discard", kinds, "The discard pile, by kind", 8, copies),
        Part("discard_top", kinds, "The discard pile's top card"),
    ]


def opponent_card_parts(kinds: int, hand_max: int) -> list[Part]:
    """The parts that `look_at_opponent_cards` fills."""
    return [
        Part("has_turn", 1, "Whether it is this seat's turn"),
        Part("hand_size", 1, "Cards held", 8, hand_max),
        Part("known_hand", kinds, "Cards certain to be in the hand, by kind", 2, hand_max),
    ]


class Layout:
    """The observer's parts, then one block for each opponent, starting on the observer's left."""

    def __init__(self, own: Sequence[Part], opponent: Sequence[Part], max_players: int) -> None:
        self.own, self.opponent = own, opponent
        block = record_type([self._field(part) for part in opponent])
        self.dtype = record_type([*map(self._field, own), ("opponents", block, (max_players - 1,))])

    @staticmethod
    def _field(part: Part) -> tuple[str, str, tuple[int, ...]]:
        return part.name, "u1", (part.size,) if part.size > 1 else ()

    def parts(self, players: int) -> dict[str, Part]:
        return {part.name: part for part in self.own} | {
            f"opponent_{places}.{part.name}": part
            for places in range(1, players)
            for part in self.opponent
        }

    def slices(self, players: int) -> dict[str, slice]:
        slices, start = {}, 0
        for name, part in self.parts(players).items():
            slices[name] = slice(start, start + part.size)
            start += part.size
        return slices

    def scales(self, players: int) -> Array:
        """Units are powers of two, so an observation converts back to a sight exactly."""
        parts = self.parts(players).values()
        return np.array([1 / part.unit for part in parts for _ in range(part.size)], np.float32)

    def highs(self, players: int) -> Array:
        parts = self.parts(players).values()
        return np.array([p.most / p.unit for p in parts for _ in range(p.size)], np.float32)


@compiled
def is_deciding(game: Record, seat: int) -> bool:
    """The phase is shown to the seat to move alone: it would tell what that seat holds."""
    return bool(seat == game.seat and game.status == Status.PLAYING)


@inlined
def look_at_cards(game: Record, seat: int, sight: Record) -> None:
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
def look_at_opponent_cards(game: Record, seat: int, holder: int, opponent: Record) -> None:
    opponent.has_turn = holder == game.turn_seat
    opponent.hand_size = game.hand_sizes[holder]
    if game.open_hands:
        copy(game.hands[holder], opponent.known_hand)
    else:
        unpack(game.known_hands[seat, holder], tally_bits(game), opponent.known_hand)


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
