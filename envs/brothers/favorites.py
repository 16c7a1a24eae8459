"""The hidden Favorites, and what seats learn of them."""

from twelve.envs.brothers.cards import BROTHER_COUNT
from twelve.envs.brothers.events import BrothersEvent
from twelve.envs.brothers.state import FAVORITE_BITS, BrothersState
from twelve.envs.core.chance import pick_counted, roll
from twelve.envs.core.events import note
from twelve.envs.core.state import NOBODY
from twelve.envs.core.tally import count_of, with_one_less, with_one_more
from twelve.envs.jit.compiled import compiled
from twelve.envs.jit.records import copy, fill, sum_of


@compiled
def copies_held(game: BrothersState, seat: int, brother: int) -> int:
    return count_of(game.favorites[seat], brother, FAVORITE_BITS)


@compiled
def _draw_favorite(game: BrothersState, seat: int) -> int:
    brother = pick_counted(game, game.undealt, sum_of(game.undealt))
    game.undealt[brother] -= 1
    game.favorites[seat] = with_one_more(game.favorites[seat], brother, FAVORITE_BITS)
    return brother


@compiled
def complete_favorites(game: BrothersState) -> None:
    """Deal from the undealt cards until every seat has its number."""
    for seat in range(game.players):
        missing = int(game.favorite_count)
        for brother in range(BROTHER_COUNT):
            missing -= copies_held(game, seat, brother)
        for _ in range(missing):
            _draw_favorite(game, seat)


@compiled
def change_favorite(game: BrothersState, brother: int) -> None:
    seat = game.seat
    game.favorites[seat] = with_one_less(game.favorites[seat], brother, FAVORITE_BITS)
    game.abandoned[brother] += 1
    note(game, BrothersEvent.ABANDON, seat, brother, NOBODY)
    known = game.known_favorites
    for viewer in range(game.players):
        known[viewer, seat] = with_one_less(known[viewer, seat], brother, FAVORITE_BITS)
    if sum_of(game.undealt) == 0:
        copy(game.abandoned, game.undealt)
        fill(game.abandoned, 0)
    note(game, BrothersEvent.NEW_FAVORITE, seat, _draw_favorite(game, seat), NOBODY)


@compiled
def random_favorite(game: BrothersState, holder: int) -> int:
    cards_before, brother = roll(game, game.favorite_count), 0
    while cards_before >= copies_held(game, holder, brother):
        cards_before -= copies_held(game, holder, brother)
        brother += 1
    return brother


@compiled
def look_at_favorite(game: BrothersState, holder: int) -> None:
    brother = random_favorite(game, holder)
    known = game.known_favorites[game.seat]
    # Seeing a brother twice does not prove two copies.
    if count_of(known[holder], brother, FAVORITE_BITS) == 0:
        known[holder] = with_one_more(known[holder], brother, FAVORITE_BITS)
    note(game, BrothersEvent.LOOK_AT_FAVORITE, game.seat, brother, holder)


@compiled
def resample_favorites(game: BrothersState, viewer: int) -> None:
    for holder in range(game.players):
        if holder != viewer:
            fill(game.known_favorites[holder], 0)
            if not game.open_hands:
                certain = game.known_favorites[viewer, holder]
                for brother in range(BROTHER_COUNT):
                    unknown = count_of(game.favorites[holder] - certain, brother, FAVORITE_BITS)
                    game.undealt[brother] += unknown
                game.favorites[holder] = certain
    complete_favorites(game)
