"""What seats know of hands and deck, and dealing the rest afresh.

Knowledge of a hand is a minimum count for each kind, never a mark on one copy. The counts are
packed into one integer, in which each kind has the bits to count every copy of it in the deck.
"""

from twelve.envs.core.chance import shuffle
from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.records import fill, sum_of

TALLY_BITS = 63


@compiled
def _one(rules: Rules, kind: int) -> int:
    return 1 << int(rules.tally_starts[kind])


@compiled
def count_in(rules: Rules, tally: int, kind: int) -> int:
    return int(tally) >> int(rules.tally_starts[kind]) & int(rules.tally_masks[kind])


@compiled
def tally_of(rules: Rules, counts: Array) -> int:
    tally = 0
    for kind in range(len(counts)):
        tally += int(counts[kind]) * _one(rules, kind)
    return tally


@inlined
def write_counts(rules: Rules, tally: int, counts: Array) -> None:
    """`counts` must start as zeros."""
    if tally != 0:
        for kind in range(len(counts)):
            counts[kind] = count_in(rules, tally, kind)


@compiled
def learn(game: State, viewer: int, holder: int, kind: int) -> None:
    game.known_hands[viewer, holder] += _one(game, kind)


@compiled
def unlearn(game: State, viewer: int, holder: int, kind: int) -> None:
    """Never below zero."""
    known = min(count_in(game, game.known_hands[viewer, holder], kind), 1)
    game.known_hands[viewer, holder] -= known * _one(game, kind)


@inlined
def unlearn_for_all(game: State, holder: int, kind: int) -> None:
    one = _one(game, kind)
    bits = int(game.tally_masks[kind]) * one
    for viewer in range(game.players):
        game.known_hands[viewer, holder] -= one if game.known_hands[viewer, holder] & bits else 0


@compiled
def forget_cards(game: State, viewer: int) -> None:
    fill(game.known_hands[viewer], 0)
    game.known_deck[viewer] = 0
    game.known_offer[viewer] = 0


@compiled
def _first_unseen_offer(game: State, viewer: int) -> int:
    return int(game.offer_size if viewer == game.seat else game.known_offer[viewer])


@compiled
def _gather_unknown(game: State, viewer: int) -> int:
    """A tally of the cards whose place `viewer` does not know. They leave the hands."""
    unknown = 0
    for index in range(game.deck_size - game.known_deck[viewer]):
        unknown += _one(game, game.deck[index])
    for index in range(_first_unseen_offer(game, viewer), game.offer_size):
        unknown += _one(game, game.offer[index])
    for holder in range(game.players):
        if holder != viewer and not game.open_hands:
            certain = int(game.known_hands[viewer, holder])
            unknown += tally_of(game, game.hands[holder]) - certain
            fill(game.hands[holder], 0)
            write_counts(game, certain, game.hands[holder])
    return unknown


@compiled
def resample_cards(game: State, viewer: int) -> None:
    """Deal afresh every card whose place `viewer` does not know.

    The unknown cards are sorted before they are shuffled, so their true order leaves no trace.
    """
    kinds, unknown = len(game.copies), _gather_unknown(game, viewer)
    # The unknown cards outnumber their places in the deck, so its seen top is set aside.
    seen_top = 0
    for index in range(game.deck_size - game.known_deck[viewer], game.deck_size):
        seen_top = seen_top << 8 | int(game.deck[index])
    size = 0
    for kind in range(kinds):
        for _ in range(count_in(game, unknown, kind)):
            game.deck[size] = kind
            size += 1
    shuffle(game, game.deck, 0, size)
    for index in range(_first_unseen_offer(game, viewer), game.offer_size):
        size -= 1
        game.offer[index] = game.deck[size]
    for holder in range(game.players):
        for _ in range(int(game.hand_sizes[holder]) - sum_of(game.hands[holder])):
            size -= 1
            game.hands[holder, game.deck[size]] += 1
    for index in range(game.deck_size - 1, size - 1, -1):
        game.deck[index] = seen_top & 255
        seen_top >>= 8
    for index in range(game.deck_size, len(game.deck)):
        game.deck[index] = 0

    # The others keep what the whole table saw, and how deep they were seen to look.
    for other in range(game.players):
        if other != viewer:
            for holder in range(game.players):
                game.known_hands[other, holder] = game.known_hands[holder, holder]
