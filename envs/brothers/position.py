"""Saves and loads the part of a position that is particular to Twelve Brothers.

A position is a game in mid-play as JSON, secrets included. One that is written by hand may leave
things out, and those get a default or are dealt at random. Compiled code checks nothing, so `load`
refuses whatever the rules cannot handle. `envs/positions.py` loads the turn and the Action cards,
which are the cards that players hold in their hands.

Players attack or save the twelve brothers. A seat wins if one of its secret Favorites is the last
brother alive. The Active Brothers, drawn each turn from the Fate deck, are those who can be
attacked. A game record is the NumPy record of one game's true state.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from twelve.envs.brothers.cards import BROTHER_COUNT, BROTHER_NAMES, FAVORITE_COPIES, Card
from twelve.envs.brothers.state import (
    ACTIVE_PER_TURN,
    FAVORITE_BITS,
    MAX_DEED_COUNT,
    BrothersState,
    Phase,
)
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

# For each seat, how often it has attacked or saved each brother.
_Deeds = list[dict[str, Annotated[int, Field(ge=0, le=MAX_DEED_COUNT)]]]
_MAX_TURNS_SINCE_DEATH = 10**9  # low enough that the int32 field cannot overflow in play
# The possible numbers of Active Brothers, in the phases where they need not be two. The first
# number in each list is how many are dealt if the position names no Active Brother.
_ACTIVE_COUNTS = {Phase.START: [0], Phase.DISMISS: [3, 4], Phase.DISCARD: [ACTIVE_PER_TURN, 1]}


class BrothersPosition(Position):
    """The keys that this game adds to a position, with their defaults."""

    favorites: list[Names | None] = []  # by seat, the brothers whom it secretly backs
    abandoned: Names = []  # the Favorites that were given up with the card Change Fate
    set_aside: Names | None = None  # with `living_favorites`, the brothers who started dead
    # With None, random brothers are dead, so that as many live as the option `brothers` says.
    dead: Names | None = None
    active: Names = []  # the brothers who can be attacked this turn
    fate: Names = []  # the deck from which Active Brothers are drawn, from the top
    fate_discard: Names = []  # with the top card last
    target: str | None = None  # the brother under attack
    saver: Count | None = None  # the seat whose Save may still be negated
    extra_turn: bool = False
    turns_since_death: Count = 0
    known_fate: list[Count] = []  # by seat, how many top cards of the Fate deck it has seen
    known_favorites: list[list[Names]] = []  # by viewer, and then by holder
    attacks: _Deeds = []
    saves: _Deeds = []


def cards_gained(phase: str) -> int:
    """Return how far over the hand limit the seat with the turn can be in this phase."""
    if phase == "start":
        return 0
    if phase == "event":
        return 1  # It has drawn the turn's card.
    if phase in ("intrigue", "keep"):
        return 0  # It has drawn one card and played one, and has yet to steal or keep a card.
    return 2  # At most, it has drawn one card, and played Royal Sister to draw two more.


def dump(game: BrothersState) -> dict[str, Any]:
    """Return this game's own keys of the position that a game record is in."""
    players = game.players
    known_favorites = [
        _favorite_names(game.known_favorites[viewer, :players]) for viewer in range(players)
    ]
    keys = {
        "favorites": _favorite_names(game.favorites[:players]),
        "abandoned": counted(game.abandoned - game.set_aside, BROTHER_NAMES),
        "dead": counted(game.dead, BROTHER_NAMES),
        "active": listed(game.active, game.active_count, BROTHER_NAMES),
        "fate": listed(game.fate, game.fate_size, BROTHER_NAMES)[::-1],
        "fate_discard": listed(game.fate_discard, game.fate_discard_size, BROTHER_NAMES),
        "target": None if game.target == NOBODY else BROTHER_NAMES[game.target],
        "saver": None if game.saver == NOBODY else int(game.saver),
        "extra_turn": bool(game.extra_turn),
        "turns_since_death": int(game.turns_since_death),
        "known_fate": game.known_fate[:players].tolist(),
        "known_favorites": known_favorites,
        "attacks": [_nonzero_counts(counts) for counts in game.attacks[:players]],
        "saves": [_nonzero_counts(counts) for counts in game.saves[:players]],
    }
    if game.living_favorites:
        keys["set_aside"] = counted(game.set_aside // FAVORITE_COPIES, BROTHER_NAMES)
    return keys


def _favorite_names(tallies: Array) -> list[list[str]]:
    """Unpack each seat's tally, an integer with a count for each brother, into a list of names."""
    names = []
    for tally in tallies:
        counts = [count_of(tally, brother, FAVORITE_BITS) for brother in range(BROTHER_COUNT)]
        names.append(counted(np.array(counts), BROTHER_NAMES))
    return names


def _nonzero_counts(counts: Array) -> dict[str, int]:
    named_counts = zip(BROTHER_NAMES, counts.tolist(), strict=True)
    return {name: count for name, count in named_counts if count}


def load(position: BrothersPosition, game: BrothersState, rng: np.random.Generator) -> None:
    """Write this game's own keys into a game record that already has its turn and Action cards.

    Args:
        position: The position to load.
        game: The game record, which is changed in place.
        rng: Deals the Favorites and Fate cards that the position does not place.

    Raises:
        TwelveError: If the position is impossible.
    """
    if game.living_favorites:
        # Which Favorites can be dealt depends on who is dead.
        _load_fate(position, game, rng)
        _load_set_aside(position, game, rng)
        _load_favorites(position, game, rng)
    else:
        require(not position.set_aside, "set_aside needs the option living_favorites")
        _load_favorites(position, game, rng)
        _load_fate(position, game, rng)
    _load_target(position, game)
    _load_saver(position, game)
    game.extra_turn = position.extra_turn
    game.turns_since_death = min(position.turns_since_death, _MAX_TURNS_SINCE_DEATH)
    _load_deeds(by_seat(position.attacks, game.players, "attacks", {}), game.attacks)
    _load_deeds(by_seat(position.saves, game.players, "saves", {}), game.saves)


def _named_favorites(position: BrothersPosition) -> set[int]:
    """Return the brothers whose Favorite cards the position gives to a seat or abandons."""
    names = list(position.abandoned)
    for favorites in position.favorites:
        names += favorites or []
    return set(indices(names, BROTHER_NAMES, "Favorite"))


def _load_set_aside(
    position: BrothersPosition, game: BrothersState, rng: np.random.Generator
) -> None:
    """Take out the Favorite cards of the brothers who started dead. `game.dead` must be loaded."""
    count = BROTHER_COUNT - int(game.brother_count)
    in_play = _named_favorites(position)
    if position.set_aside is None:
        dead = rng.permutation(np.flatnonzero(game.dead)).tolist()
        brothers = [brother for brother in dead if brother not in in_play][:count]
        require(
            len(brothers) == count,
            f"living_favorites needs {count} dead brothers who are nobody's Favorite, or set_aside",
        )
    else:
        brothers = indices(position.set_aside, BROTHER_NAMES, "brother")
        is_complete = len(brothers) == len(set(brothers)) == count
        require(is_complete, f"set_aside must name the {count} brothers who started dead")
        require(in_play.isdisjoint(brothers), "a brother in set_aside is also a Favorite")
    game.set_aside[brothers] = FAVORITE_COPIES


def _load_favorites(
    position: BrothersPosition, game: BrothersState, rng: np.random.Generator
) -> None:
    unplaced = Stock(FAVORITE_COPIES - game.set_aside, BROTHER_NAMES, "Favorite")
    names_by_seat = by_seat(position.favorites, game.players, "favorites", None)
    favorites_by_seat = [unplaced.take(names or []) for names in names_by_seat]
    abandoned = count_kinds(unplaced.take(position.abandoned), BROTHER_COUNT)
    game.abandoned = abandoned + game.set_aside

    # A seat that lists too few Favorites is dealt the others.
    rest = unplaced.shuffled(rng)
    for seat, favorites in enumerate(favorites_by_seat):
        missing = int(game.favorite_count) - len(favorites)
        require(missing >= 0, f"player_{seat} has more than {game.favorite_count} Favorites")
        require(missing <= len(rest), f"too few cards are left for player_{seat}'s Favorites")
        favorites.extend(rest.pop() for _ in range(missing))
    counts = np.array([count_kinds(favorites, BROTHER_COUNT) for favorites in favorites_by_seat])
    game.favorites[: game.players] = [pack(row, FAVORITE_BITS) for row in counts]
    game.undealt = count_kinds(rest, BROTHER_COUNT)

    known = known_counts(position.known_favorites, counts, BROTHER_NAMES, "known_favorites")
    for viewer, holder in np.ndindex(known.shape[:2]):
        game.known_favorites[viewer, holder] = pack(known[viewer, holder], FAVORITE_BITS)


def _load_fate(position: BrothersPosition, game: BrothersState, rng: np.random.Generator) -> None:
    """Place each brother among the dead, the Active, the Fate deck or its discard pile."""
    unplaced = Stock(np.ones(BROTHER_COUNT, int), BROTHER_NAMES, "brother")
    dead = unplaced.take(position.dead or [])
    active = unplaced.take(position.active)
    deck_top = unplaced.take(position.fate)
    discard = unplaced.take(position.fate_discard)
    rest = unplaced.shuffled(rng)

    if position.dead is None:
        dead_count = BROTHER_COUNT - int(game.brother_count)
        if game.living_favorites:
            _sort_by_who_started_dead(position, rest)
        require(
            dead_count <= len(rest), f"it places more than {game.brother_count} living brothers"
        )
        dead = [rest.pop() for _ in range(dead_count)]
        if game.living_favorites:
            rng.shuffle(rest)  # The rest become the Fate deck, which must not stay sorted.
    require(BROTHER_COUNT - len(dead) >= 2, "at least two brothers must be alive")

    active_counts = _ACTIVE_COUNTS.get(Phase(game.phase), [ACTIVE_PER_TURN])
    usual_count = active_counts[0]
    if not position.active:
        active = [rest.pop() for _ in range(min(usual_count, len(rest)))]
    require(
        len(active) in active_counts, f"phase {position.phase} has {usual_count} Active Brothers"
    )

    game.dead = count_kinds(dead, BROTHER_COUNT)
    game.living = BROTHER_COUNT - len(dead)
    game.active_count = store_pile(game.active, active)
    game.fate_size = store_pile(game.fate, rest + deck_top[::-1])  # The top card is stored last.
    game.fate_discard_size = store_pile(game.fate_discard, discard)

    depths = by_seat(position.known_fate, game.players, "known_fate", 0)
    require(
        max(depths) <= game.fate_size, f"known_fate is past the Fate deck's {game.fate_size} cards"
    )
    game.known_fate[: game.players] = depths


def _sort_by_who_started_dead(position: BrothersPosition, brothers: list[int]) -> None:
    """Move the position's Favorites to the front of a list, and those set aside to its end."""
    favorites = _named_favorites(position)
    set_aside = indices(position.set_aside or [], BROTHER_NAMES, "brother")
    brothers.sort(key=lambda brother: (brother in set_aside, brother not in favorites))


def _load_target(position: BrothersPosition, game: BrothersState) -> None:
    """Load the brother under attack.

    There is one only while the attacker chooses the cards to pay with, or while seats may play a
    Save or negate it.
    """
    is_answering = game.phase in (Phase.SAVE, Phase.FOOLED_AGAIN)
    require(is_answering or game.seat == game.turn_seat, "only an attempt is answered out of turn")
    if is_answering or game.phase == Phase.PAY:
        is_active = position.target in position.active
        require(is_active, "an attempt needs a target among the Active Brothers")
        game.target = BROTHER_NAMES.index(str(position.target))
    else:
        require(position.target is None, f"phase {position.phase} has no target")
        game.target = NOBODY


def _load_saver(position: BrothersPosition, game: BrothersState) -> None:
    """Load the seat that played a Save. There is one only while another seat may negate it."""
    if game.phase == Phase.FOOLED_AGAIN:
        is_other_seat = position.saver in range(game.players) and position.saver != game.seat
        require(is_other_seat, "phase fooled_again needs a saver other than the seat to move")
        holds_card = game.hands[game.seat, Card.FOOLED_AGAIN] > 0
        require(holds_card, "the seat to move does not hold Fooled Again")
        may_answer = game.seat == game.turn_seat or not game.only_attacker_negates
        require(may_answer, "only the attacker may play Fooled Again")
    else:
        require(position.saver is None, f"phase {position.phase} has no saver")
    game.saver = NOBODY if position.saver is None else position.saver


def _load_deeds(deeds_by_seat: list[dict[str, int]], counts: Array) -> None:
    """Write each seat's attacks or saves into `counts`, an array of (seats, brothers)."""
    for seat, deeds in enumerate(deeds_by_seat):
        brothers = indices(deeds, BROTHER_NAMES, "brother")
        counts[seat, brothers] = list(deeds.values())


FORMAT = PositionFormat(BrothersPosition, dump, load, cards_gained)
