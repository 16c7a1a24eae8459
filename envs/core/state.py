"""The fields that every game record has, and small helpers for legal actions and turns.

A game record is a fixed-size NumPy record that holds one game's whole true state, with its options
and its random generator. So copying the record clones the game, and an array of records is a batch
of games. Each game subclasses `State`. A card is stored as its kind, a small integer, and seats are
numbered from 0.
"""

from enum import IntEnum

import numpy as np

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Record, field, record_type
from twelve.envs.jit.records import as_index, copy
from twelve.envs.jit.words import list_bits

NOBODY = -1  # In place of a seat, or of a card.
MAX_ACTIONS = 120  # The largest action space that a game can have.
MAX_LEGAL = 20  # The most actions that can be legal at once.
MAX_EVENTS = 10  # The most events that one action can cause.
MAX_DECK = 100
OVERDRAW = 2  # How far a hand can be over its limit during a turn.
OFFER_SIZE = 3  # An offer is the cards of "draw three and keep one".
LOOK_DEPTH = 7  # How many cards a look at the deck shows.


class Status(IntEnum):
    """Whether a game is in progress, has ended, or was cut off by `max_turns`."""

    PLAYING = 0
    TERMINATED = 1
    TRUNCATED = 2


class Recall(IntEnum):
    """How long seats keep what they learn of hidden cards. This stores the option `recall`."""

    NEVER = 0
    ALWAYS = 1
    ONCE = 2  # Until the seat has made its next decision.


class Sees(IntEnum):
    """How much a seat is shown of the other seats. This stores `sees` and `open_hands`."""

    USUAL = 0
    BLIND = 1  # Nothing of what they were seen to hold, attack or save.
    ALL = 2  # All that they hold.


class Rules(Record):
    """The options that a game is played under. Every seat knows them."""

    max_turns: int = field("i4")
    players: int = field("i1")
    sees: Array = field("i1", "seats")  # A `Sees` for each seat.
    recall: int = field("i1")
    hand_limit: int = field("i1")
    pays_margin: int = field("i1")  # Whether the final reward is the lead in points.
    copies: Array = field("i1", "kinds")  # How many cards of each kind the deck has.
    # A tally packs a count for each kind into one integer. A kind's count is
    # `tally >> tally_starts[kind] & tally_masks[kind]`.
    tally_starts: Array = field("u1", "kinds")
    tally_masks: Array = field("u1", "kinds")


def has_open_hands(rules: Rules) -> bool:
    """Return whether every seat sees all that the others hold."""
    return bool((rules.sees[: rules.players] == Sees.ALL).all())


class Legal(Record):
    """The legal actions of the seat to move, stored both as a bit set and as a list."""

    legal_bits: Array = field("i8", 2)  # Action a is bit a % 64 of word a // 64.
    legal_count: int = field("i1")
    # In ascending order. `list_bits` writes 8 bytes at a time, so the array has 8 spare bytes.
    legal_actions: Array = field("i1", MAX_LEGAL + 8)


LEGAL = record_type(Legal)


class State(Rules, Legal):
    """A whole game, secrets included.

    A pile (`deck` or `discard`) lists its cards from the bottom up, and has zeros above its top.
    """

    chance: np.uint64 = field("u8")  # The seed of every die and shuffle to come.
    stream: np.uint64 = field("u8")  # The generator's state, reseeded from `chance` each turn.
    # [viewer, holder] is a tally of the cards that the viewer is certain the holder has.
    # [holder, holder] is what all seats know of that hand.
    known_hands: Array = field("i8", "seats", "seats")
    turn: int = field("i4")
    status: int = field("i1")
    offender: int = field("i1")  # The seat that ended the game with an illegal action, or NOBODY.
    phase: int = field("i1")  # Which type of decision is due.
    seat: int = field("i1")  # The seat to move, which may be reacting in another seat's turn.
    turn_seat: int = field("i1")  # The seat whose turn it is.
    # The seat of the learner or first agent, or else 0. No rule reads it, but `hunter` does.
    focal_seat: int = field("i1")
    event_count: int = field("i1")
    # What the latest action caused, such as draws, for the log. See `events.note`.
    events: Array = field("i1", MAX_EVENTS, 4)
    hand_sizes: Array = field("i1", "seats")
    hands: Array = field("i1", "seats", "kinds")  # How many of each kind each seat holds.
    known_deck: Array = field("i1", "seats")  # How many top cards each seat has seen.
    known_offer: Array = field("i1", "seats")  # How many of the offer's first cards each has seen.
    offer_size: int = field("i1")
    offer: Array = field("i1", OFFER_SIZE)
    deck_size: int = field("i1")
    discard_size: int = field("i1")
    discard_counts: Array = field("i1", "kinds")
    deck: Array = field("i1", MAX_DECK)
    discard: Array = field("i1", MAX_DECK)


@inlined
def allow(game: State, action: int, legal: bool) -> None:
    """Add `action` to the legal actions if `legal` is true. Call it in ascending order of actions.

    The action is always written, but is counted only if legal. That avoids a branch, which the
    processor would often mispredict.
    """
    game.legal_actions[game.legal_count] = action
    game.legal_count += legal
    game.legal_bits[action >> 6] |= np.int64(legal) << (action & 63)


@inlined
def allow_each(game: State, first_action: int, width: int, bits: int) -> None:
    """Add `first_action + i` to the legal actions for each bit i that is set in `bits`.

    Only the lowest `width` bits may be set. Pass a constant `width`, so that the loop is unrolled.
    """
    game.legal_count = list_bits(
        bits, width, first_action, game.legal_actions, int(game.legal_count)
    )
    word = first_action >> 6
    first_bit = first_action & 63
    game.legal_bits[word] |= np.int64(bits) << first_bit
    if first_bit + width > 64:  # The bits run over into the next word.
        game.legal_bits[word + 1] |= bits >> (64 - first_bit)


@inlined
def copy_legal(source: Legal, target: Legal) -> None:
    """Copy the legal actions between two records, which may be of different types."""
    low_word = source.legal_bits[0]
    high_word = source.legal_bits[1]
    target.legal_bits[0] = low_word
    target.legal_bits[1] = high_word
    target.legal_count = source.legal_count
    copy(source.legal_actions, target.legal_actions)


@inlined
def allow_nothing(game: State) -> None:
    """Clear the legal actions."""
    game.legal_count = 0
    game.legal_bits[0] = 0
    game.legal_bits[1] = 0


@compiled
def left_of(game: State, seat: int, places: int) -> int:
    """Return the seat that is `places` to the left of `seat`, which is the direction of play.

    `places` is at most the number of players, so a subtraction can replace the slower modulo.
    """
    other = int(seat) + int(places)
    return as_index(other - int(game.players) if other >= game.players else other)


@compiled
def pass_turn(game: State, places: int) -> None:
    """Give the turn to the seat `places` to the left, or truncate the game at `max_turns`."""
    if game.turn >= game.max_turns:
        game.status = Status.TRUNCATED
    else:
        game.turn += 1
        game.turn_seat = left_of(game, game.turn_seat, places)
    game.seat = game.turn_seat
