"""Moves cards between the deck, the hands and the discard pile, and tracks what seats learn.

`game` is a game record, the NumPy record of one game's true state. A card is stored as its kind, a
small integer. A viewer is a seat that knows something, and a holder is the seat whose hand it knows
about. An offer is the three cards of "draw three and keep one", which only the chooser sees.
"""

from twelve.envs.core.chance import pick_counted, shuffle
from twelve.envs.core.events import Event, note
from twelve.envs.core.knowledge import learn, tally_of, unlearn, unlearn_for_all
from twelve.envs.core.state import LOOK_DEPTH, NOBODY, OFFER_SIZE, State, allow_each
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import compiled, inlined
from twelve.envs.jit.records import copy, fill
from twelve.envs.jit.words import nonzero_bits

STARTING_HAND = 2


@compiled
def deal_hands(game: State) -> None:
    """Build and shuffle the deck, and deal every seat its starting hand."""
    size = 0
    for kind in range(len(game.copies)):
        for _ in range(game.copies[kind]):
            game.deck[size] = kind
            size += 1
    shuffle(game, game.deck, 0, size)
    for seat in range(game.players):
        for _ in range(STARTING_HAND):
            size -= 1
            _add_to_hand(game, seat, game.deck[size])
            game.deck[size] = 0
    game.deck_size = size


@compiled
def _add_to_hand(game: State, seat: int, kind: int) -> None:
    game.hands[seat, kind] += 1
    game.hand_sizes[seat] += 1


@compiled
def _remove_from_hand(game: State, seat: int, kind: int) -> None:
    game.hands[seat, kind] -= 1
    game.hand_sizes[seat] -= 1


@compiled
def _add_to_discard(game: State, kind: int) -> None:
    game.discard[game.discard_size] = kind
    game.discard_size += 1
    game.discard_counts[kind] += 1


@compiled
def _take_from_deck(game: State) -> int:
    """Remove and return the top card. If there is none, reshuffle the discard pile first."""
    if game.deck_size == 0:
        copy(game.discard, game.deck)
        game.deck_size = game.discard_size
        game.discard_size = 0
        fill(game.discard, 0)
        fill(game.discard_counts, 0)
        shuffle(game, game.deck, 0, game.deck_size)
        note(game, Event.RESHUFFLE, game.seat, NOBODY, NOBODY)
    game.deck_size -= 1
    kind = int(game.deck[game.deck_size])
    game.deck[game.deck_size] = 0
    return kind


@inlined
def draw(game: State, count: int) -> None:
    """Draw `count` cards for the seat to move.

    Whoever had seen one of them on top of the deck now knows that it is in that hand.
    """
    seat = game.seat
    for _ in range(count):
        kind = _take_from_deck(game)
        _add_to_hand(game, seat, kind)
        note(game, Event.DRAW, seat, kind, NOBODY)
        for viewer in each_bit(nonzero_bits(game.known_deck)):
            game.known_deck[viewer] -= 1
            if viewer != seat:
                learn(game, viewer, seat, kind)


@inlined
def discard(game: State, seat: int, kind: int, event: int) -> None:
    """Move a card from a seat's hand to the discard pile, in view of all.

    `event` is what the log calls it: `Event.PLAY` for a play or a payment, or `Event.DISCARD`.
    """
    _remove_from_hand(game, seat, kind)
    _add_to_discard(game, kind)
    note(game, event, seat, kind, NOBODY)
    unlearn_for_all(game, seat, kind)


@compiled
def take_discard(game: State) -> None:
    """Give the top card of the discard pile to the seat to move, in view of all."""
    game.discard_size -= 1
    kind = game.discard[game.discard_size]
    game.discard[game.discard_size] = 0
    game.discard_counts[kind] -= 1
    _add_to_hand(game, game.seat, kind)
    note(game, Event.TAKE_DISCARD, game.seat, kind, NOBODY)
    for viewer in range(game.players):
        learn(game, viewer, game.seat, kind)


@compiled
def random_card(game: State, seat: int) -> int:
    """Return the kind of a uniformly random card in a seat's hand, without removing it."""
    return pick_counted(game, game.hands[seat], game.hand_sizes[seat])


@compiled
def steal(game: State, victim: int) -> None:
    """Move a random card from `victim` to the seat to move. Only those two see which it is."""
    thief = game.seat
    stolen = random_card(game, victim)
    _remove_from_hand(game, victim, stolen)
    _add_to_hand(game, thief, stolen)
    note(game, Event.STEAL, thief, stolen, victim)
    learn(game, victim, thief, stolen)
    unlearn(game, thief, victim, stolen)
    for viewer in range(game.players):
        # The other seats did not see which card was taken, so they are sure of one card fewer of
        # every kind. `known_hands[victim, victim]` holds what is public about the victim's hand, so
        # it is lowered in the same way.
        if viewer != thief and game.known_hands[viewer, victim] != 0:
            for kind in range(len(game.copies)):
                unlearn(game, viewer, victim, kind)


@compiled
def make_offer(game: State) -> None:
    """Move the deck's top cards into the offer, for the seat to move to keep one.

    Whoever had seen some of them on the deck now knows them as the offer's first cards.
    """
    for viewer in range(game.players):
        game.known_offer[viewer] = min(game.known_deck[viewer], OFFER_SIZE)
        game.known_deck[viewer] -= game.known_offer[viewer]
    for index in range(OFFER_SIZE):
        game.offer[index] = _take_from_deck(game)
        note(game, Event.OFFER, game.seat, game.offer[index], NOBODY)
    game.offer_size = OFFER_SIZE


@compiled
def keep(game: State, kind: int) -> None:
    """Keep the first offered card of `kind`, and discard the others in the order drawn."""
    seat = game.seat
    _add_to_hand(game, seat, kind)
    note(game, Event.KEEP, seat, kind, NOBODY)
    copies = 0
    for index in range(OFFER_SIZE):
        copies += int(game.offer[index] == kind)
        if game.offer[index] != kind or copies > 1:
            _add_to_discard(game, game.offer[index])
            note(game, Event.DISCARD, seat, game.offer[index], NOBODY)
    for viewer in range(game.players):
        # A viewer learns the kept card only if it knew every offered copy of that kind. It then
        # sees that one of those copies was not discarded.
        copies_seen = 0
        for index in range(game.known_offer[viewer]):
            copies_seen += int(game.offer[index] == kind)
        if viewer != seat and copies_seen == copies:
            learn(game, viewer, seat, kind)
    fill(game.offer, 0)
    fill(game.known_offer, 0)
    game.offer_size = 0


@compiled
def look_at_deck(game: State) -> None:
    """Show the seat to move the top `LOOK_DEPTH` cards of the deck, or as many as there are."""
    game.known_deck[game.seat] = min(game.deck_size, LOOK_DEPTH)
    note(game, Event.LOOK_AT_DECK, game.seat, NOBODY, game.known_deck[game.seat])


@compiled
def look_at_hand(game: State, holder: int) -> None:
    """Show the seat to move the whole hand of `holder`."""
    game.known_hands[game.seat, holder] = tally_of(game, game.hands[holder])
    note(game, Event.LOOK_AT_HAND, game.seat, NOBODY, holder)


@inlined
def allow_discards(game: State, first_action: int) -> None:
    """Allow the action `first_action + kind` for each kind of card that the seat to move holds."""
    allow_each(game, first_action, len(game.copies), nonzero_bits(game.hands[game.seat]))


@inlined
def allow_keeps(game: State, first_action: int) -> None:
    """Allow the action `first_action + kind` for each kind of card in the offer."""
    offered = (1 << int(game.offer[0])) | (1 << int(game.offer[1])) | (1 << int(game.offer[2]))
    allow_each(game, first_action, len(game.copies), offered)
