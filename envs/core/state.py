"""The record fields that every game has, and the bookkeeping on them."""

from enum import IntEnum

import numpy as np

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Record, field, record_type
from twelve.envs.jit.records import as_index, copy
from twelve.envs.jit.words import list_bits

NOBODY = -1  # also "no card"
MAX_ACTIONS = 120
MAX_LEGAL = 20  # legal at once
MAX_EVENTS = 10  # from one action, chosen or forced
MAX_DECK = 100
OVERDRAW = 2  # how far a hand can be over its limit during a turn
OFFER_SIZE = 3
LOOK_DEPTH = 7


class Status(IntEnum):
    PLAYING = 0
    TERMINATED = 1
    TRUNCATED = 2


class Recall(IntEnum):
    NEVER = 0
    ALWAYS = 1
    ONCE = 2


class Rules(Record):
    """The options that a game is played under. Every seat knows them."""

    max_turns: int = field("i4")
    players: int = field("i1")
    open_hands: int = field("i1")
    recall: int = field("i1")
    hand_limit: int = field("i1")
    pays_margin: int = field("i1")
    copies: Array = field("i1", "kinds")
    tally_starts: Array = field("u1", "kinds")  # where knowledge.py packs each kind's count
    tally_masks: Array = field("u1", "kinds")


class Legal(Record):
    """The legal actions, as a list and as a set."""

    legal_bits: Array = field("i8", 2)  # a bit for each action
    legal_count: int = field("i1")
    legal_actions: Array = field("i1", MAX_LEGAL + 8)  # ascending; `list_bits` needs the room


LEGAL = record_type(Legal)


class State(Rules, Legal):
    """A whole game, secrets included. Piles have their top card last, and zeros above it."""

    chance: np.uint64 = field("u8")  # decides every die and shuffle to come
    stream: np.uint64 = field("u8")  # the generator, restarted from `chance` each turn
    # [viewer, holder] -> tally of cards certain to be there. [holder, holder] is what all know.
    known_hands: Array = field("i8", "seats", "seats")
    turn: int = field("i4")
    status: int = field("i1")
    offender: int = field("i1")  # who ended the game with an illegal action
    phase: int = field("i1")
    seat: int = field("i1")  # who decides now
    turn_seat: int = field("i1")  # whose turn it is
    event_count: int = field("i1")
    events: Array = field("i1", MAX_EVENTS, 4)
    hand_sizes: Array = field("i1", "seats")
    hands: Array = field("i1", "seats", "kinds")
    known_deck: Array = field("i1", "seats")  # how many top cards each seat has seen
    known_offer: Array = field("i1", "seats")  # how many of the offer's first cards each has seen
    offer_size: int = field("i1")
    offer: Array = field("i1", OFFER_SIZE)
    deck_size: int = field("i1")
    discard_size: int = field("i1")
    discard_counts: Array = field("i1", "kinds")
    deck: Array = field("i1", MAX_DECK)
    discard: Array = field("i1", MAX_DECK)


@inlined
def allow(game: State, action: int, legal: bool) -> None:
    """List `action` if it is legal. Written without a branch, which would be mispredicted."""
    game.legal_actions[game.legal_count] = action
    game.legal_count += legal
    game.legal_bits[action >> 6] |= np.int64(legal) << (action & 63)


@inlined
def allow_each(game: State, first_action: int, width: int, bits: int) -> None:
    """List those of `width` actions whose bits are set. `width` should be a constant."""
    game.legal_count = list_bits(
        bits, width, first_action, game.legal_actions, int(game.legal_count)
    )
    word, place = first_action >> 6, first_action & 63
    game.legal_bits[word] |= np.int64(bits) << place
    if place + width > 64:
        game.legal_bits[word + 1] |= bits >> (64 - place)


@inlined
def copy_legal(source: Legal, target: Legal) -> None:
    target.legal_bits[0], target.legal_bits[1] = source.legal_bits[0], source.legal_bits[1]
    target.legal_count = source.legal_count
    copy(source.legal_actions, target.legal_actions)


@inlined
def allow_nothing(game: State) -> None:
    game.legal_count = game.legal_bits[0] = game.legal_bits[1] = 0


@compiled
def left_of(game: State, seat: int, places: int) -> int:
    other = int(seat) + int(places)
    return as_index(other - int(game.players) if other >= game.players else other)


@compiled
def pass_turn(game: State, places: int) -> None:
    """Hand the turn on, or truncate the game if that was its last turn."""
    if game.turn >= game.max_turns:
        game.status = Status.TRUNCATED
    else:
        game.turn += 1
        game.turn_seat = left_of(game, game.turn_seat, places)
    game.seat = game.turn_seat
