"""Saves and loads positions: games in mid-play, as versioned JSON. See docs/positions.md.

`dump` turns a game record, the NumPy record of one game's true state, into a position. `load` does
the reverse, and deals at random whatever a position leaves out. Compiled code checks nothing, so
all that it assumes of a game record is checked here. Each game adds its keys with a
`PositionFormat`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from twelve.envs.core import single
from twelve.envs.core.hands import STARTING_HAND
from twelve.envs.core.names import counted, listed
from twelve.envs.core.state import LOOK_DEPTH, NOBODY, OFFER_SIZE, State, Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import check_format
from twelve.support.schema import validated

FORMAT = "twelve-position"
FORMAT_VERSION = 1

Names = Annotated[list[str], Field(max_length=128)]
Count = Annotated[int, Field(ge=0, lt=2**31 - 1)]
# A uint64 is stored as hex digits, since many JSON readers would round so large a number.
HexUint64 = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Position(BaseModel):
    """The keys that every game's positions have. A game's subclass adds its own.

    Seats are numbered from `player_0`. A list with an entry for each seat may leave out the last
    seats.
    """

    model_config = ConfigDict(extra="forbid")

    format: str = FORMAT
    version: int = FORMAT_VERSION
    game: str | None = None
    env_version: int | None = None
    options: dict[str, Any] = {}
    turn: Annotated[Count, Field(ge=1)] = 1
    turn_seat: Count = 0
    seat: Count | None = None  # The seat to move, which is by default `turn_seat`.
    phase: str = "start"
    hands: list[Names | None] = []  # None stands for a random starting hand.
    hand_sizes: list[Count] = []  # Each hand is filled up to its size at random.
    offer: Names = []  # The three cards from which the seat to move keeps one.
    deck: Names = []  # From the top down. Cards that are listed nowhere go below these.
    discard: Names = []  # From the bottom up.
    known_deck: list[Count] = []  # How many of the deck's top cards each seat has seen.
    known_offer: list[Count] = []  # How many of the offer's first cards each seat has seen.
    known_hands: list[list[Names]] = []  # [viewer][holder] lists cards known to be in that hand.
    chance: tuple[HexUint64, HexUint64] | None = None  # It fixes all dice and shuffles to come.


class PositionFormat(NamedTuple):
    """What one game adds to the shared keys of a position.

    Attributes:
        model: The game's subclass of `Position`.
        dump: Given the game record, it returns the game's own keys.
        load: Given the validated position, the game record and a NumPy generator, it checks the
            game's own keys and writes them to the record. The shared keys are loaded before it is
            called.
        cards_gained: Given a phase's name, it returns how far over the hand limit the seat that has
            the turn can be in that phase.
    """

    model: type[Position] = Position
    dump: Callable[[Any], dict[str, Any]] = lambda game: {}
    load: Callable[[Any, Any, np.random.Generator], None] = lambda position, game, rng: None
    cards_gained: Callable[[str], int] = lambda phase: 0


def require(condition: object, reason: str) -> None:
    """Refuse the position, with `reason` as the explanation, unless `condition` holds."""
    if not condition:
        raise TwelveError(f"impossible position: {reason}")


def indices(names: Iterable[str], vocabulary: Sequence[str], what: str) -> list[int]:
    """Return the index of each name in `vocabulary`.

    Args:
        names: The names that a position gives.
        vocabulary: The names that are allowed, in order.
        what: What the error message calls one of them, such as "card".

    Raises:
        TwelveError: If a name is not in `vocabulary`.
    """
    for name in names:
        if name not in vocabulary:
            raise unknown(what, name, vocabulary)
    return [vocabulary.index(name) for name in names]


def by_seat(values: Sequence[Any], players: int, key: str, default: Any) -> list[Any]:
    """Pad the list that a position has under `key` with `default`, to one entry for each seat."""
    require(len(values) <= players, f"{key} has {len(values)} entries for {players} players")
    padding = [default] * (players - len(values))
    return [*values, *padding]


def store_pile(pile: Array, cards: Sequence[int]) -> int:
    """Write `cards`, bottom first, to a pile of the game record, and return how many they are."""
    pile[:] = 0
    pile[: len(cards)] = cards
    return len(cards)


def count_kinds(cards: Sequence[int], kinds: int) -> Array:
    """Return how many of `cards` there are of each of the `kinds` kinds."""
    return np.bincount(np.array(cards, np.int64), minlength=kinds)


class Stock:
    """The cards of one deck that the position has not yet put anywhere.

    Args:
        copies: How many cards of each kind the whole deck has.
        names: The name of each kind.
        what: What error messages call one of the cards, such as "card" or "Labor".

    Attributes:
        left: How many cards of each kind remain.
    """

    def __init__(self, copies: Array, names: Sequence[str], what: str) -> None:
        self.copies = copies
        self.left = copies.copy()
        self.names = names
        self.what = what

    def take(self, names: Iterable[str]) -> list[int]:
        """Remove the named cards and return their kinds. Refuse the position if one runs out."""
        cards = indices(names, self.names, self.what)
        for card in cards:
            self.left[card] -= 1
            require(
                self.left[card] >= 0,
                f"it has more than the {self.copies[card]} × {self.names[card]} there are",
            )
        return cards

    def shuffled(self, rng: np.random.Generator) -> list[int]:
        """Return the remaining cards in random order, without removing them."""
        cards = np.arange(len(self.left)).repeat(self.left)
        return list(rng.permutation(cards).tolist())


def known_counts(
    known: list[list[list[str]]], truth: Array, names: Sequence[str], key: str
) -> Array:
    """Count what each seat (the viewer) knows of the cards of each seat (the holder).

    Args:
        known: `known[viewer][holder]` names the known cards.
        truth: How many cards of each kind each seat really holds, of shape (players, kinds).
        names: The name of each kind.
        key: The position's key for `known`, for error messages.

    Returns:
        The counts, of shape (viewers, holders, kinds).

    Raises:
        TwelveError: If a seat is said to know of a card that the holder does not have.
    """
    players = len(truth)
    counts = np.zeros((players, *truth.shape), np.int64)
    for viewer, known_hands in enumerate(by_seat(known, players, key, [])):
        for holder, cards in enumerate(by_seat(known_hands, players, f"{key}[{viewer}]", [])):
            if cards:
                counts[viewer, holder] = count_kinds(indices(cards, names, "card"), len(names))
                is_true = (counts[viewer, holder] <= truth[holder]).all()
                require(is_true, f"{key}[{viewer}][{holder}] lists cards not held")
    return counts


def _position_options(setup: Setup) -> dict[str, Any]:
    """Return the options that a position keeps.

    `sees` is left out. It changes nothing in the game itself, and it moves with the agents.
    """
    return {name: value for name, value in setup.rule_options.items() if name != "sees"}


def dump(setup: Setup, games: Array) -> dict[str, Any]:
    """Return the position of the game record `games[0]`, with nothing left out.

    Raises:
        TwelveError: If the game is over.
    """
    game: State = games[0]
    if game.status != Status.PLAYING:
        raise TwelveError("the game is over, so it has no position; save it as a replay")
    kinds = setup.game.kind_names
    seats = range(setup.players)
    # The record packs each known hand into one integer. This unpacks it to a count for each kind.
    counts = (game.known_hands[..., None] >> game.tally_starts) & game.tally_masks
    known_hands = []
    for viewer in seats:
        known_hands.append([counted(counts[viewer, holder], kinds) for holder in seats])
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "game": setup.game.name,
        "env_version": setup.game.version,
        "options": _position_options(setup),
        "turn": int(game.turn),
        "turn_seat": int(game.turn_seat),
        "seat": int(game.seat),
        "phase": setup.game.phases(game.phase).name.lower(),
        "hands": [counted(game.hands[seat], kinds) for seat in seats],
        "offer": listed(game.offer, game.offer_size, kinds),
        "deck": listed(game.deck, game.deck_size, kinds)[::-1],
        "discard": listed(game.discard, game.discard_size, kinds),
        "known_deck": game.known_deck[: setup.players].tolist(),
        "known_offer": game.known_offer[: setup.players].tolist(),
        "known_hands": known_hands,
        "chance": [f"{game.chance:016x}", f"{game.stream:016x}"],
        **setup.game.positions().dump(game),
    }


def load(setup: Setup, document: Any, seed: np.uint64) -> Array:
    """Check a position, and build the game that it describes.

    Args:
        setup: The game with the player count and options that the position must fit.
        document: The position, as a dict.
        seed: The seed for dealing whatever the position leaves out.

    Returns:
        An array of one game record. If only one action is legal there, it has not been played yet.

    Raises:
        TwelveError: If the position is malformed, impossible, or for another game or options.
    """
    _check_header(setup, document)
    game_format: PositionFormat = setup.game.positions()
    position = validated(game_format.model, document, "position")
    if position.options != _position_options(setup):
        _check_options(setup, position)

    games = setup.copy_of(setup.blank)
    game: State = games[0]
    rng = np.random.default_rng(int(seed))
    game.chance, game.stream = rng.integers(2**64, size=2, dtype=np.uint64)
    if position.chance is not None:
        game.chance, game.stream = (np.uint64(int(digits, 16)) for digits in position.chance)
    _load_turn(setup, position, game)
    _load_cards(setup, position, game, game_format, rng)
    _load_knowledge(setup, position, game)
    game_format.load(position, game, rng)
    single.refresh_legal(games)
    require(game.legal_count > 0, f"player_{game.seat} has no action in phase {position.phase}")
    return games


def _check_header(setup: Setup, document: Any) -> None:
    """Check the position's format, game and versions, as far as it gives them."""
    if not isinstance(document, dict):
        raise TwelveError(f"a position is a dict, not {type(document).__name__}")
    with_defaults = {"format": FORMAT, "version": FORMAT_VERSION, **document}
    check_format(with_defaults, FORMAT, FORMAT_VERSION, "the position")
    if document.get("game", setup.game.name) != setup.game.name:
        raise TwelveError(f"the position is for {document['game']}, not {setup.game.name}")
    setup.game.check_version(document.get("env_version", setup.game.version), "the position")


def _check_options(setup: Setup, position: Position) -> None:
    """Refuse a position that is for other options than those of `setup`."""
    if not position.options:
        return
    was_dumped = {"chance", "format"} <= position.model_fields_set
    if was_dumped:
        # `dump` leaves out only options that have their default, so every rule can be compared.
        position_setup = Setup(setup.game.name, **position.options)
        names = list(position_setup.rules)
    else:
        # A position that a person wrote requires only the options that it names.
        defaults = setup.options | {"sees": None}
        position_setup = Setup(setup.game.name, **(defaults | position.options))
        names = list(position.options)
    if "sees" in position_setup.changes:
        raise TwelveError("a position cannot have the option sees; give it to the env")
    for name in names:
        if name != "sees" and position_setup.options[name] != setup.options[name]:
            raise TwelveError(
                f"the position has {name}={position_setup.options[name]!r}, but this env has "
                f"{setup.options[name]!r}"
            )


def _load_turn(setup: Setup, position: Position, game: State) -> None:
    """Load the turn, the phase and the seat to move."""
    seat = position.turn_seat if position.seat is None else position.seat
    require(max(seat, position.turn_seat) < setup.players, f"seats go up to {setup.players - 1}")
    require(position.turn <= setup.max_turns, f"the turn is past max_turns, {setup.max_turns}")
    phases = [phase.name.lower() for phase in setup.game.phases]
    game.phase = indices([position.phase], phases, "phase")[0]
    game.turn = position.turn
    game.turn_seat = position.turn_seat
    game.seat = seat
    game.offender = NOBODY


def _load_cards(
    setup: Setup,
    position: Position,
    game: State,
    game_format: PositionFormat,
    rng: np.random.Generator,
) -> None:
    """Put the listed cards where they belong, and shuffle the rest into the hands and the deck."""
    kinds = len(setup.copies)
    stock = Stock(setup.copies, setup.game.kind_names, "card")
    listed_hands = by_seat(position.hands, setup.players, "hands", None)
    hands = [stock.take(names or []) for names in listed_hands]
    offer = stock.take(position.offer)
    deck_top = stock.take(position.deck)
    discard = stock.take(position.discard)
    offer_size = OFFER_SIZE if position.phase == "keep" else 0
    require(len(offer) == offer_size, "an offer has three cards in phase keep, and none otherwise")

    unlisted = stock.shuffled(rng)
    for seat, size in enumerate(by_seat(position.hand_sizes, setup.players, "hand_sizes", None)):
        hand = hands[seat]
        if size is None:
            size = STARTING_HAND if listed_hands[seat] is None else len(hand)
        limit = setup.hand_limit
        if seat == game.turn_seat:
            limit += game_format.cards_gained(position.phase)
        missing = size - len(hand)
        require(
            size <= limit, f"player_{seat} holds {size} cards, and at most {limit} are possible"
        )
        require(missing >= 0, f"player_{seat} has more cards listed than its hand size")
        require(missing <= len(unlisted), f"too few cards are left to fill player_{seat}'s hand")
        hand += [unlisted.pop() for _ in range(missing)]
        game.hands[seat] = count_kinds(hand, kinds)
        game.hand_sizes[seat] = size
    if position.phase == "discard":
        is_over_limit = game.hand_sizes[game.seat] > setup.hand_limit
        require(is_over_limit, "phase discard needs the seat to move to be over the hand limit")

    game.offer_size = store_pile(game.offer, offer)
    game.deck_size = store_pile(game.deck, unlisted + deck_top[::-1])
    game.discard_size = store_pile(game.discard, discard)
    game.discard_counts = count_kinds(discard, kinds)


def _load_knowledge(setup: Setup, position: Position, game: State) -> None:
    """Load what each seat knows of the deck, the offer and the hands, all of which must be true."""
    players = setup.players
    deck_limit = min(LOOK_DEPTH, game.deck_size)
    game.known_deck[:players] = _known_depths(
        position.known_deck, players, "known_deck", deck_limit
    )
    game.known_offer[:players] = _known_depths(
        position.known_offer, players, "known_offer", game.offer_size
    )
    hands = game.hands[:players]
    counts = known_counts(position.known_hands, hands, setup.game.kind_names, "known_hands")
    if setup.recall is True:
        # `counts[holder, holder]` is what is public about that hand. With `recall=True` no seat
        # forgets, so every viewer knows at least that.
        public_counts = counts.diagonal().T
        counts = np.maximum(counts, public_counts)
    # The record packs the counts of each known hand into one integer.
    game.known_hands[:players, :players] = (counts << game.tally_starts).sum(axis=2)


def _known_depths(depths: list[int], players: int, key: str, limit: int) -> list[int]:
    """Return how many cards of the deck or offer each seat has seen, which `limit` bounds."""
    depths = by_seat(depths, players, key, 0)
    require(max(depths) <= limit, f"{key} counts more than the {limit} cards that can be known")
    return depths
