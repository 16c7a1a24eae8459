"""The keys that a position of Twelve Brothers adds to the common ones."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from twelve.envs.brothers.cards import BROTHER_COUNT, BROTHER_NAMES, FAVORITE_COPIES, Card
from twelve.envs.brothers.state import ACTIVE, COUNT_MAX, FAVORITE_BITS, BrothersState, Phase
from twelve.envs.core.names import counted, listed
from twelve.envs.core.state import NOBODY
from twelve.envs.core.tally import count_of, pack
from twelve.envs.jit.compiled import Array
from twelve.envs.positions import (
    Count,
    Names,
    Position,
    PositionFormat,
    Stock,
    by_seat,
    count_kinds,
    indices,
    known_counts,
    require,
    store_pile,
)

_Deeds = list[dict[str, Annotated[int, Field(ge=0, le=COUNT_MAX)]]]


class Model(Position):
    favorites: list[Names | None] = []
    abandoned: Names = []
    dead: Names | None = None
    active: Names = []
    fate: Names = []  # from the top
    fate_discard: Names = []  # top last
    target: str | None = None
    saver: Count | None = None
    extra_turn: bool = False
    turns_since_death: Count = 0
    known_fate: list[Count] = []
    known_favorites: list[list[Names]] = []
    attacks: _Deeds = []
    saves: _Deeds = []


def cards_gained(phase: str) -> int:
    """The turn's draw, and one more net of the card that an event costs."""
    if phase in ("start", "intrigue", "keep"):
        return 0
    return 1 if phase == "event" else 2


def dump(game: BrothersState) -> dict[str, Any]:
    seats = range(game.players)

    def names(tally: int) -> list[str]:
        counts = [count_of(tally, brother, FAVORITE_BITS) for brother in range(BROTHER_COUNT)]
        return counted(np.array(counts), BROTHER_NAMES)

    def deeds(counts: Array) -> list[dict[str, int]]:
        rows = counts[: game.players].tolist()
        return [{name: n for name, n in zip(BROTHER_NAMES, row, strict=True) if n} for row in rows]

    return {
        "favorites": [names(game.favorites[seat]) for seat in seats],
        "abandoned": counted(game.abandoned, BROTHER_NAMES),
        "dead": counted(game.dead, BROTHER_NAMES),
        "active": listed(game.active, game.active_count, BROTHER_NAMES),
        "fate": listed(game.fate, game.fate_size, BROTHER_NAMES)[::-1],
        "fate_discard": listed(game.fate_discard, game.fate_discard_size, BROTHER_NAMES),
        "target": None if game.target == NOBODY else BROTHER_NAMES[game.target],
        "saver": None if game.saver == NOBODY else int(game.saver),
        "extra_turn": bool(game.extra_turn),
        "turns_since_death": int(game.turns_since_death),
        "known_fate": game.known_fate[: game.players].tolist(),
        "known_favorites": [[names(game.known_favorites[v, h]) for h in seats] for v in seats],
        "attacks": deeds(game.attacks),
        "saves": deeds(game.saves),
    }


def load(position: Model, game: BrothersState, random: np.random.Generator) -> None:
    _load_favorites(position, game, random)
    _load_fate(position, game, random)
    _load_attempt(position, game)
    game.extra_turn = position.extra_turn
    game.turns_since_death = min(position.turns_since_death, 10**9)
    for key, counts in (("attacks", game.attacks), ("saves", game.saves)):
        for seat, deeds in enumerate(by_seat(getattr(position, key), game.players, key, {})):
            counts[seat, indices(deeds, BROTHER_NAMES, "brother")] = list(deeds.values())


def _load_favorites(position: Model, game: BrothersState, random: np.random.Generator) -> None:
    stock = Stock(np.full(BROTHER_COUNT, FAVORITE_COPIES), BROTHER_NAMES, "Favorite")
    held = [
        stock.take(names or [])
        for names in by_seat(position.favorites, game.players, "favorites", None)
    ]
    game.abandoned = count_kinds(stock.take(position.abandoned), BROTHER_COUNT)
    rest = stock.shuffled(random)
    for seat, favorites in enumerate(held):
        missing = int(game.favorite_count) - len(favorites)
        require(missing >= 0, f"player_{seat} has more than {game.favorite_count} Favorites")
        require(missing <= len(rest), f"too few cards are left for player_{seat}'s Favorites")
        favorites += [rest.pop() for _ in range(missing)]
    counts = np.array([count_kinds(favorites, BROTHER_COUNT) for favorites in held])
    game.favorites[: game.players] = [pack(row, FAVORITE_BITS) for row in counts]
    game.undealt = count_kinds(rest, BROTHER_COUNT)
    known = known_counts(position.known_favorites, counts, BROTHER_NAMES, "known_favorites")
    for pair in np.ndindex(known.shape[:2]):
        game.known_favorites[pair] = pack(known[pair], FAVORITE_BITS)


def _load_fate(position: Model, game: BrothersState, random: np.random.Generator) -> None:
    stock = Stock(np.ones(BROTHER_COUNT, int), BROTHER_NAMES, "brother")
    piles = (position.dead or [], position.active, position.fate, position.fate_discard)
    dead, active, top, discard = map(stock.take, piles)
    rest = stock.shuffled(random)
    if position.dead is None:
        count = BROTHER_COUNT - int(game.brother_count)
        require(count <= len(rest), f"it places more than {game.brother_count} living brothers")
        dead = [rest.pop() for _ in range(count)]
    require(BROTHER_COUNT - len(dead) >= 2, "at least two brothers must be alive")
    allowed = {Phase.START: [0], Phase.DISMISS: [3, 4], Phase.DISCARD: [ACTIVE, 1]}
    counts = allowed.get(Phase(game.phase), [ACTIVE])
    while not position.active and len(active) < counts[0] and rest:
        active.append(rest.pop())
    require(len(active) in counts, f"phase {position.phase} has {counts[0]} Active Brothers")
    game.dead, game.living = count_kinds(dead, BROTHER_COUNT), BROTHER_COUNT - len(dead)
    game.active_count = store_pile(game.active, active)
    game.fate_size = store_pile(game.fate, rest + top[::-1])
    game.fate_discard_size = store_pile(game.fate_discard, discard)
    depths = by_seat(position.known_fate, game.players, "known_fate", 0)
    require(
        max(depths) <= game.fate_size, f"known_fate is past the Fate deck's {game.fate_size} cards"
    )
    game.known_fate[: game.players] = depths


def _load_attempt(position: Model, game: BrothersState) -> None:
    is_answering = game.phase in (Phase.SAVE, Phase.FOOLED_AGAIN)
    require(is_answering or game.seat == game.turn_seat, "only an attempt is answered out of turn")
    game.target = game.saver = NOBODY
    if is_answering or game.phase == Phase.PAY:
        require(
            position.target in position.active,
            "an attempt needs a target among the Active Brothers",
        )
        game.target = BROTHER_NAMES.index(str(position.target))
    else:
        require(position.target is None, f"phase {position.phase} has no target")
    if game.phase == Phase.FOOLED_AGAIN:
        is_other_seat = position.saver in range(game.players) and position.saver != game.seat
        require(is_other_seat, "phase fooled_again needs a saver other than the seat to move")
        require(
            game.hands[game.seat, Card.FOOLED_AGAIN], "the seat to move does not hold Fooled Again"
        )
        may_answer = game.seat == game.turn_seat or not game.only_attacker_negates
        require(may_answer, "only the attacker may play Fooled Again")
        game.saver = position.saver or 0
    else:
        require(position.saver is None, f"phase {position.phase} has no saver")


FORMAT = PositionFormat(Model, dump, load, cards_gained)
