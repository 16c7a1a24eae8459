"""The luck within a turn: which cards it may turn up, and making the engine turn up those.

An outcome is a stretch of [0, 1), in which each kind has its share. When several cards are drawn,
each reads the same stretches from another starting point. Every card then has exactly its right
chances, with a few dozen outcomes in place of thousands.
"""

from enum import IntEnum
from typing import Any

from twelve.agents.features.card_counting import unknown_cards, unseen
from twelve.envs.core.chance import roll
from twelve.envs.core.events import Event
from twelve.envs.core.knowledge import count_in
from twelve.envs.core.state import NOBODY, State
from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.fields import Record, field
from twelve.envs.jit.records import sum_of

DECK = 0  # the row of `shares` for the deck; the others are by seat
_LEAST_IN_DECK = 0.02  # of a kind's unseen copies, however sure the belief is
_ROUNDING = 1e-9


class Source(IntEnum):
    NONE = 0
    DRAW = 1
    THEFT = 2
    DIE = 3


class Luck(Record):
    """The luck of one action, and how far its outcomes have been gone through."""

    source: int = field("i8")
    victim: int = field("i8")
    cards: int = field("i8")  # that are drawn, the known ones included
    done: float = field("f8")


@compiled
def _normalize(weights: Array) -> None:
    total = 0.0
    for kind in range(len(weights)):
        total += weights[kind]
    for kind in range(len(weights)):
        weights[kind] = weights[kind] / total if total > 0 else 1 / len(weights)


@compiled
def tabulate_shares(sight: Any, world: State, chances: Array, shares: Array) -> None:
    """Each kind's chance of being the next card drawn, or the card stolen from each seat."""
    kinds = shares.shape[1]
    for kind in range(kinds):
        copies, in_deck = unseen(sight, world, kind), 1.0
        for seat in range(1, world.players):
            shares[seat, kind] = copies * chances[seat - 1, kind]
            in_deck -= chances[seat - 1, kind]
        shares[DECK, kind] = copies * max(in_deck, _LEAST_IN_DECK)
    _normalize(shares[DECK])
    for seat in range(1, world.players):
        _normalize(shares[seat])
        opponent = sight.opponents[seat - 1]
        known, unknown = opponent.known_hand, unknown_cards(opponent)
        for kind in range(kinds):
            shares[seat, kind] = known[kind] + unknown * shares[seat, kind]
        _normalize(shares[seat])


@compiled
def find_luck(before: State, after: State, luck: Luck) -> None:
    """Tell from its events whether the action between two worlds depended on luck."""
    luck.victim, luck.cards, luck.done = NOBODY, 0, 0.0
    for index in range(after.event_count):
        event = after.events[index, 0]
        luck.cards += (event == Event.DRAW) | (event == Event.OFFER)
        if event == Event.STEAL:
            luck.victim = after.events[index, 3]
    if luck.cards > before.known_deck[0]:
        luck.source = Source.DRAW
    elif luck.victim != NOBODY:
        luck.source = Source.THEFT
    else:
        luck.source = Source.NONE if before.stream == after.stream else Source.DIE


@compiled
def has_outcomes_left(luck: Luck) -> bool:
    return luck.done < 1 - 10 * _ROUNDING


@compiled
def _kind_at(shares: Array, point: float) -> tuple[int, float]:
    """The kind whose share holds `point`, and how far that share goes on. Shares form a ring."""
    kind, end = 0, shares[0]
    while end <= point + _ROUNDING:
        kind = kind + 1 if kind + 1 < len(shares) else 0
        end += shares[kind]
    return kind, end - point


@compiled
def _load_die(world: State, sides: int, face: int) -> None:
    """Wind the generator on to where its next roll gives `face`."""
    stream = world.stream
    while roll(world, sides) != face:
        stream = world.stream
    world.stream = stream


@compiled
def _plant_in_hand(world: State, victim: int, kind: int) -> None:
    """Make the next theft take `kind`, which replaces an unknown card if the hand has none."""
    hand = world.hands[victim]
    if hand[kind] == 0:
        unknown = 0
        while hand[unknown] == count_in(world, world.known_hands[0, victim], unknown):
            unknown += 1
        hand[unknown] -= 1
        hand[kind] = 1
    _load_die(world, world.hand_sizes[victim], sum_of(hand[:kind]))


@compiled
def arrange_next_outcome(world: State, luck: Luck, shares: Array, die_sides: int) -> float:
    """Change what the mover cannot see so that the next outcome comes, and return its chance.

    The replaced cards are not put elsewhere: the turn ends before anything could show them.
    """
    chance = 1 - luck.done
    if luck.source == Source.DIE:
        _load_die(world, die_sides, int(luck.done * die_sides + 0.5))
        chance = 1 / die_sides
    elif luck.source == Source.THEFT:
        kind, chance = _kind_at(shares[luck.victim], luck.done)
        _plant_in_hand(world, luck.victim, kind)
    else:
        known = int(world.known_deck[0])
        for place in range(known, luck.cards):
            point = luck.done + (place - known) / (luck.cards - known)
            kind, stretch = _kind_at(shares[DECK], point)
            chance = min(chance, stretch)
            if place < world.deck_size:
                world.deck[world.deck_size - 1 - place] = kind
            else:
                _load_die(world, len(shares[DECK]), kind)  # each outcome gets another reshuffle
    luck.done += chance
    return chance
