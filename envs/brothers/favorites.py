"""Deals and changes the seats' Favorites, and keeps track of what each seat knows of them.

A Favorite is a hidden card that names one of the game's twelve brothers. Its holder wins if that
brother is the last one alive. A seat may hold several cards that name the same brother. A seat's
Favorites are stored as a tally, which is one integer with a small count for each brother.
`known_favorites[viewer, holder]` is a tally of those that the viewer is sure of. Change Fate and
Subterfuge are cards that act on Favorites. The functions are compiled, and change `game` in place.
"""

from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.events import BrothersEvent
from twelve.envs.brothers.state import FAVORITE_BITS, BrothersState
from twelve.envs.core.chance import pick_counted, roll
from twelve.envs.core.events import note
from twelve.envs.core.state import NOBODY, Sees
from twelve.envs.core.tally import count_of, with_one_less, with_one_more
from twelve.envs.jit.compiled import compiled
from twelve.envs.jit.records import copy, fill, sum_of


@compiled
def copies_held(game: BrothersState, seat: int, brother: int) -> int:
    """Return how many of a seat's Favorite cards name this brother."""
    return count_of(game.favorites[seat], brother, FAVORITE_BITS)


@compiled
def _draw_favorite(game: BrothersState, seat: int) -> int:
    """Give the seat a random undealt Favorite card, and return its brother."""
    brother = pick_counted(game, game.undealt, sum_of(game.undealt))
    game.undealt[brother] -= 1
    game.favorites[seat] = with_one_more(game.favorites[seat], brother, FAVORITE_BITS)
    return brother


@compiled
def complete_favorites(game: BrothersState) -> None:
    """Deal undealt cards until every seat holds `favorite_count` Favorites."""
    for seat in range(game.players):
        missing = int(game.favorite_count)
        for brother in range(BROTHER_COUNT):
            missing -= copies_held(game, seat, brother)
        for _ in range(missing):
            _draw_favorite(game, seat)


@compiled
def set_aside_dead_favorites(game: BrothersState) -> None:
    """Take every Favorite card of a dead brother out of the game, and replace those that were held.

    The cards lie face up among the abandoned ones, so every seat can tell that nobody holds them.
    """
    for brother in range(BROTHER_COUNT):
        if not game.dead[brother]:
            continue
        for seat in range(game.players):
            for _ in range(copies_held(game, seat, brother)):
                game.favorites[seat] = with_one_less(game.favorites[seat], brother, FAVORITE_BITS)
        game.undealt[brother] = 0
        game.abandoned[brother] = FAVORITE_COPIES
        game.set_aside[brother] = FAVORITE_COPIES
    complete_favorites(game)


@compiled
def change_favorite(game: BrothersState, brother: int) -> None:
    """Carry out Change Fate: the seat to move abandons a Favorite face up, and draws a new one.

    If no undealt card is left, it draws from the abandoned ones, and so may get the same one back.
    Cards that were set aside stay out of the game.
    """
    seat = game.seat
    game.favorites[seat] = with_one_less(game.favorites[seat], brother, FAVORITE_BITS)
    game.abandoned[brother] += 1
    note(game, BrothersEvent.ABANDON, seat, brother, NOBODY)
    # The abandoned card may be the copy that a viewer knew of, so each viewer is now sure of one
    # copy fewer.
    known = game.known_favorites
    for viewer in range(game.players):
        known[viewer, seat] = with_one_less(known[viewer, seat], brother, FAVORITE_BITS)
    if sum_of(game.undealt) == 0:
        for other in range(BROTHER_COUNT):
            game.undealt[other] = game.abandoned[other] - game.set_aside[other]
        copy(game.set_aside, game.abandoned)
    new_favorite = _draw_favorite(game, seat)
    note(game, BrothersEvent.NEW_FAVORITE, seat, new_favorite, NOBODY)


@compiled
def random_favorite(game: BrothersState, holder: int) -> int:
    """Pick one of the holder's Favorite cards uniformly at random, and return its brother."""
    # Pick an index into the cards as if they were sorted by brother, and count up to it.
    cards_before = roll(game, game.favorite_count)
    brother = 0
    while cards_before >= copies_held(game, holder, brother):
        cards_before -= copies_held(game, holder, brother)
        brother += 1
    return brother


@compiled
def look_at_favorite(game: BrothersState, holder: int) -> None:
    """Carry out Subterfuge: the seat to move sees a random one of the holder's Favorites."""
    brother = random_favorite(game, holder)
    known = game.known_favorites[game.seat]
    # Seeing a brother twice does not prove two copies, since it may be the same card again.
    if count_of(known[holder], brother, FAVORITE_BITS) == 0:
        known[holder] = with_one_more(known[holder], brother, FAVORITE_BITS)
    note(game, BrothersEvent.LOOK_AT_FAVORITE, game.seat, brother, holder)


@compiled
def resample_favorites(game: BrothersState, viewer: int) -> None:
    """Deal afresh every Favorite that `viewer` does not know, so that a search cannot use them.

    Each opponent keeps the cards that the viewer is sure of, and the rest rejoin the undealt ones.
    What the opponents had learned is erased, since it may be false of the new cards.
    """
    if game.sees[viewer] == Sees.BLIND:
        fill(game.known_favorites[viewer], 0)
    for holder in range(game.players):
        if holder != viewer:
            fill(game.known_favorites[holder], 0)
            if game.sees[viewer] != Sees.ALL:
                known = game.known_favorites[viewer, holder]
                unknown = game.favorites[holder] - known
                for brother in range(BROTHER_COUNT):
                    game.undealt[brother] += count_of(unknown, brother, FAVORITE_BITS)
                game.favorites[holder] = known
    complete_favorites(game)
