"""The keys that a view of Twelve Brothers adds to the common ones."""

import numpy as np

from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.brothers.sight import BrothersSight, Deeds
from twelve.envs.brothers.state import BrothersState
from twelve.envs.core.game import View
from twelve.envs.core.names import counted, listed
from twelve.envs.core.state import NOBODY
from twelve.envs.jit.compiled import Array


def view(game: BrothersState, sight: BrothersSight) -> View:
    opponents = sight.opponents[: game.players - 1]
    seats: list[Deeds] = [sight, *opponents]
    turn_place = next((place for place, each in enumerate(opponents, 1) if each.has_turn), 0)
    viewer = int(game.turn_seat) - turn_place
    favorites = counted(sight.favorites, BROTHER_NAMES)
    known_fate = np.argsort(sight.known_fate)[::-1]

    def by_seat(counts: Array) -> list[dict[str, int]]:
        rows = np.roll(counts[: game.players], -viewer, axis=0).tolist()
        return [dict(zip(BROTHER_NAMES, row, strict=True)) for row in rows]

    return {
        "favorites": favorites,
        "dead": counted(sight.dead, BROTHER_NAMES),
        "active": listed(game.active, game.active_count, BROTHER_NAMES),
        "target": None if game.target == NOBODY else BROTHER_NAMES[game.target],
        "attacker": None if game.target == NOBODY else turn_place,
        "saver": next((place for place, seat in enumerate(seats) if seat.is_saver), None),
        "fate_discard": listed(game.fate_discard, game.fate_discard_size, BROTHER_NAMES),
        "abandoned": counted(sight.abandoned, BROTHER_NAMES),
        "known_favorites": [
            favorites,
            *(counted(seat.known_favorites, BROTHER_NAMES) for seat in opponents),
        ],
        "known_fate": listed(known_fate, int(np.count_nonzero(sight.known_fate)), BROTHER_NAMES),
        "extra_turn": bool(sight.extra_turn),
        "turns_since_death": int(game.turns_since_death),
        "attacks": by_seat(game.attacks),
        "saves": by_seat(game.saves),
    }
