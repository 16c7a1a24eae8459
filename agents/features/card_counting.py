"""Counting the cards that a seat cannot see, from its sight (its observation as a record).

Cards of one kind are interchangeable. A card in an opponent's hand is "known" if the seat is
certain that it is there, for example because it was taken from the discard pile.
"""

from typing import Any

from twelve.envs.core.sight import Opponent, Sight
from twelve.envs.core.state import Rules
from twelve.envs.jit.compiled import compiled, inlined
from twelve.envs.jit.records import sum_of
from twelve.envs.jit.words import count_bits


@inlined
def unplaced_copies(sight: Any, rules: Rules, kind: int) -> int:
    """Count a kind's copies that are neither discarded nor known to be in anyone's hand."""
    copies = int(rules.copies[kind]) - int(sight.hand[kind]) - int(sight.discard[kind])
    for opponent in range(rules.players - 1):
        copies -= int(sight.opponents[opponent].known_hand[kind])
    return copies


@compiled
def unseen_copies(sight: Sight, rules: Rules, kind: int) -> int:
    """Count a kind's copies that the seat cannot locate at all.

    These are the `unplaced_copies`, less those that it has seen on top of the deck, and less those
    in its offer (the cards that it has drawn in order to keep one). In `known_deck` and `offer`,
    each card is one bit of its kind's entry.
    """
    in_view = count_bits(sight.known_deck[kind]) + count_bits(sight.offer[kind])
    return unplaced_copies(sight, rules, kind) - in_view


@inlined
def unknown_cards(opponent: Opponent) -> int:
    """Count the cards in an opponent's hand that are not known."""
    return int(opponent.hand_size) - sum_of(opponent.known_hand)


@inlined
def known_depth(sight: Sight) -> int:
    """Count the cards on top of the deck that the seat has seen."""
    # Each position in the deck has a bit of its own, which is set in at most one kind's entry. So
    # the sum of the entries has one bit for each card that was seen.
    return count_bits(sum_of(sight.known_deck))
