"""Counting the cards that a seat cannot see."""

from typing import Any

from twelve.envs.core.sight import Opponent, Sight
from twelve.envs.core.state import Rules
from twelve.envs.jit.compiled import compiled, inlined
from twelve.envs.jit.records import sum_of
from twelve.envs.jit.words import count_bits


@inlined
def unplaced(sight: Any, rules: Rules, kind: int) -> int:
    """Copies that are in the deck, or are among the opponents' unknown cards."""
    copies = int(rules.copies[kind]) - int(sight.hand[kind]) - int(sight.discard[kind])
    for opponent in range(rules.players - 1):
        copies -= int(sight.opponents[opponent].known_hand[kind])
    return copies


@inlined
def unknown_cards(opponent: Opponent) -> int:
    """How many cards of that hand are not known."""
    return int(opponent.hand_size) - sum_of(opponent.known_hand)


@inlined
def known_depth(sight: Sight) -> int:
    """How many of the deck's top cards are known. Each is a bit of its own."""
    return count_bits(sum_of(sight.known_deck))


@compiled
def unseen(sight: Sight, rules: Rules, kind: int) -> int:
    """Copies whose place is unknown."""
    in_view = count_bits(sight.known_deck[kind]) + count_bits(sight.offer[kind])
    return unplaced(sight, rules, kind) - in_view
