"""Tracks what each seat knows of the hands and the deck, and deals the unknown cards afresh.

`game.known_hands[viewer, holder]` says how many cards of each kind the seat `viewer` is certain
that the seat `holder` has. It holds only counts. If it marked particular copies, a seat could tell
whether a discarded card was the copy that it knew of or an identical one. The entry
`[holder, holder]` is what all seats know of that hand. The offer is the three cards that a seat has
drawn in order to keep one. The option `sees` does not change these entries. It decides only how
much of them a seat is shown.

Each entry is a tally: one integer that packs a count for every kind of card. A kind's count starts
at bit `tally_starts[kind]`, and is just wide enough for all the copies of that kind in the deck.
"""

from twelve.envs.core.chance import shuffle
from twelve.envs.core.state import Rules, Sees, State
from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.records import fill, sum_of

TALLY_BITS = 63  # A tally is an int64 that is never negative.


@compiled
def _tally_of_one(rules: Rules, kind: int) -> int:
    """Return the tally of a single card. Adding it to a tally adds that card."""
    return 1 << int(rules.tally_starts[kind])


@compiled
def count_in(rules: Rules, tally: int, kind: int) -> int:
    """Return how many cards of `kind` a tally has."""
    return int(tally) >> int(rules.tally_starts[kind]) & int(rules.tally_masks[kind])


@compiled
def tally_of(rules: Rules, counts: Array) -> int:
    """Pack an array with a count for each kind into a tally."""
    tally = 0
    for kind in range(len(counts)):
        tally += int(counts[kind]) * _tally_of_one(rules, kind)
    return tally


@inlined
def write_counts(rules: Rules, tally: int, counts: Array) -> None:
    """Unpack a tally into an array with a count for each kind, which must start as zeros."""
    if tally != 0:
        for kind in range(len(counts)):
            counts[kind] = count_in(rules, tally, kind)


@compiled
def learn(game: State, viewer: int, holder: int, kind: int) -> None:
    """Record that `viewer` is certain of one more card of `kind` in the hand of `holder`."""
    game.known_hands[viewer, holder] += _tally_of_one(game, kind)


@compiled
def unlearn(game: State, viewer: int, holder: int, kind: int) -> None:
    """Record that `viewer` is certain of one card fewer of `kind`, if it was certain of any."""
    known = min(count_in(game, game.known_hands[viewer, holder], kind), 1)
    game.known_hands[viewer, holder] -= known * _tally_of_one(game, kind)


@inlined
def unlearn_for_all(game: State, holder: int, kind: int) -> None:
    """Do what `unlearn` does for every viewer, as when a card leaves a hand in view of all."""
    one_card = _tally_of_one(game, kind)
    bits_of_kind = int(game.tally_masks[kind]) * one_card
    for viewer in range(game.players):
        known = game.known_hands[viewer, holder]
        # Subtracting zero compiles without a branch, where an `if` would be mispredicted.
        game.known_hands[viewer, holder] -= one_card if known & bits_of_kind else 0


@compiled
def forget_cards(game: State, viewer: int) -> None:
    """Erase all that `viewer` has learned of the hands, the deck and the offer."""
    fill(game.known_hands[viewer], 0)
    game.known_deck[viewer] = 0
    game.known_offer[viewer] = 0


@compiled
def _first_unseen_offer(game: State, viewer: int) -> int:
    """Return the index of the first card of the offer that `viewer` has not seen.

    The offer is the cards from which the seat to move keeps one, so that seat sees them all.
    """
    return int(game.offer_size if viewer == game.seat else game.known_offer[viewer])


@compiled
def _gather_unknown(game: State, viewer: int) -> int:
    """Return a tally of the cards that `viewer` cannot locate.

    The other seats' hands are left with only the cards that `viewer` is certain of.
    """
    unknown = 0
    for index in range(game.deck_size - game.known_deck[viewer]):
        unknown += _tally_of_one(game, game.deck[index])
    for index in range(_first_unseen_offer(game, viewer), game.offer_size):
        unknown += _tally_of_one(game, game.offer[index])
    for holder in range(game.players):
        if holder != viewer and game.sees[viewer] != Sees.ALL:
            certain = int(game.known_hands[viewer, holder])
            unknown += tally_of(game, game.hands[holder]) - certain
            fill(game.hands[holder], 0)
            write_counts(game, certain, game.hands[holder])
    return unknown


@compiled
def resample_cards(game: State, viewer: int) -> None:
    """Deal afresh every card that `viewer` cannot locate, keeping every hand's size.

    The unknown cards are sorted before they are shuffled, so their true order leaves no trace.
    """
    kinds = len(game.copies)
    if game.sees[viewer] == Sees.BLIND:
        # It is not shown even what is public of the others' hands, so no card there is certain.
        for holder in range(game.players):
            if holder != viewer:
                game.known_hands[viewer, holder] = 0
                game.known_hands[holder, holder] = 0
    unknown = _gather_unknown(game, viewer)

    # The deck's array is about to hold all the unknown cards, which overwrites the top cards that
    # the viewer has seen. Save those in one integer, a byte each.
    seen_top = 0
    for index in range(game.deck_size - game.known_deck[viewer], game.deck_size):
        seen_top = seen_top << 8 | int(game.deck[index])

    size = 0
    for kind in range(kinds):
        for _ in range(count_in(game, unknown, kind)):
            game.deck[size] = kind
            size += 1
    shuffle(game, game.deck, 0, size)

    # Refill the offer and the hands from the shuffled cards. The rest stay in the deck.
    for index in range(_first_unseen_offer(game, viewer), game.offer_size):
        size -= 1
        game.offer[index] = game.deck[size]
    for holder in range(game.players):
        for _ in range(int(game.hand_sizes[holder]) - sum_of(game.hands[holder])):
            size -= 1
            game.hands[holder, game.deck[size]] += 1

    # Put the seen cards back on top, with zeros above them.
    for index in range(game.deck_size - 1, size - 1, -1):
        game.deck[index] = seen_top & 0xFF
        seen_top >>= 8
    for index in range(game.deck_size, len(game.deck)):
        game.deck[index] = 0

    # What the others privately knew of the hands may now be false, so they keep only what is
    # public. The number of the deck's top cards that each has seen is public too, so it is kept.
    for other in range(game.players):
        if other != viewer:
            for holder in range(game.players):
                game.known_hands[other, holder] = game.known_hands[holder, holder]
