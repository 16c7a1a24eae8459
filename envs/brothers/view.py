"""The keys that Twelve Brothers adds to a view, which is a readable dict of what one seat knows."""

import numpy as np

from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.brothers.sight import BrothersSight, Deeds
from twelve.envs.brothers.state import BrothersState
from twelve.envs.core.game import View
from twelve.envs.core.names import counted, listed
from twelve.envs.core.state import NOBODY
from twelve.envs.jit.compiled import Array


def view(game: BrothersState, sight: BrothersSight) -> View:
    """Return this game's own keys of a view.

    Seats are counted leftward from the viewer, who is 0. That holds for `attacker`, for `saver`
    (the seat that has just played a Save card against the attack), and for the order of every list
    that has an entry for each seat.

    Args:
        game: The game's true state, of which only public facts are read.
        sight: The viewer's observation, as a record of bytes.
    """
    opponents = sight.opponents[: game.players - 1]
    deeds: list[Deeds] = [sight, *opponents]
    has_turn = [sight.my_turn, *(opponent.has_turn for opponent in opponents)]
    places_to_turn_seat = has_turn.index(1)
    saver = next((places for places, seat in enumerate(deeds) if seat.is_saver), None)
    is_attack_under_way = game.target != NOBODY

    favorites = counted(sight.favorites, BROTHER_NAMES)
    opponent_favorites = [
        counted(opponent.known_favorites, BROTHER_NAMES) for opponent in opponents
    ]
    # The Fate deck has cards of the living brothers, and decides who can be attacked. In
    # `sight.known_fate`, a brother's value is higher the nearer his card is to the top, and is 0 if
    # the viewer has not seen it there.
    fate_from_top = np.argsort(sight.known_fate)[::-1]
    known_fate_count = int(np.count_nonzero(sight.known_fate))
    return {
        "favorites": favorites,
        "dead": counted(sight.dead, BROTHER_NAMES),
        "active": listed(game.active, game.active_count, BROTHER_NAMES),
        "target": BROTHER_NAMES[game.target] if is_attack_under_way else None,
        "attacker": places_to_turn_seat if is_attack_under_way else None,
        "saver": saver,
        "fate_discard": listed(game.fate_discard, game.fate_discard_size, BROTHER_NAMES),
        "abandoned": counted(sight.abandoned, BROTHER_NAMES),
        "known_favorites": [favorites, *opponent_favorites],
        "known_fate": listed(fate_from_top, known_fate_count, BROTHER_NAMES),
        "extra_turn": bool(sight.extra_turn),
        "turns_since_death": int(game.turns_since_death),
        "attacks": [_named_counts(seat.attacks) for seat in deeds],
        "saves": [_named_counts(seat.saves) for seat in deeds],
    }


def _named_counts(counts: Array) -> dict[str, int]:
    """Turn an array with a count for each brother into a dict by his name."""
    return dict(zip(BROTHER_NAMES, counts.tolist(), strict=True))
