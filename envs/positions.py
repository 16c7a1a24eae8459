"""Games in mid-play as versioned JSON, whole or partly described. See docs/positions.md.

Compiled code checks nothing, so all that it assumes about a game is checked here.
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

FORMAT, FORMAT_VERSION = "twelve-position", 1

Names = Annotated[list[str], Field(max_length=128)]
Count = Annotated[int, Field(ge=0, lt=2**31 - 1)]
Bits = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]  # JSON numbers lose the low bits of 64


class Position(BaseModel):
    """The keys of both games. Seats are absolute, and a list by seat may stop short."""

    model_config = ConfigDict(extra="forbid")

    format: str = FORMAT
    version: int = FORMAT_VERSION
    game: str | None = None
    env_version: int | None = None
    options: dict[str, Any] = {}
    turn: Annotated[Count, Field(ge=1)] = 1
    turn_seat: Count = 0
    seat: Count | None = None
    phase: str = "start"
    hands: list[Names | None] = []
    hand_sizes: list[Count] = []
    offer: Names = []
    deck: Names = []  # from the top
    discard: Names = []  # top last
    known_deck: list[Count] = []
    known_offer: list[Count] = []
    known_hands: list[list[Names]] = []
    chance: tuple[Bits, Bits] | None = None


class PositionFormat(NamedTuple):
    """What a game adds to the common keys. Its functions take the game's own model and state."""

    model: type[Position] = Position
    dump: Callable[[Any], dict[str, Any]] = lambda game: {}
    load: Callable[[Any, Any, np.random.Generator], None] = lambda position, game, random: None
    # By phase, how far over the hand limit the seat with the turn can be.
    cards_gained: Callable[[str], int] = lambda phase: 0


def require(condition: object, reason: str) -> None:
    if not condition:
        raise TwelveError(f"impossible position: {reason}")


def indices(names: Iterable[str], vocabulary: Sequence[str], what: str) -> list[int]:
    for name in names:
        if name not in vocabulary:
            raise unknown(what, name, vocabulary)
    return [vocabulary.index(name) for name in names]


def by_seat(values: Sequence[Any], players: int, key: str, default: Any) -> list[Any]:
    require(len(values) <= players, f"{key} has {len(values)} entries for {players} players")
    return [*values, *[default] * (players - len(values))]


def store_pile(pile: Array, cards: Sequence[int]) -> int:
    """Lay out `cards`, bottom first, and return how many there are."""
    pile[:] = 0
    pile[: len(cards)] = cards
    return len(cards)


def count_kinds(cards: Sequence[int], kinds: int) -> Array:
    return np.bincount(np.array(cards, np.int64), minlength=kinds)


class Stock:
    """The cards of one deck that the position has not placed yet."""

    def __init__(self, copies: Array, names: Sequence[str], what: str) -> None:
        self.copies, self.left, self.names, self.what = copies, copies.copy(), names, what

    def take(self, names: Iterable[str]) -> list[int]:
        cards = indices(names, self.names, self.what)
        for card in cards:
            self.left[card] -= 1
            count = self.copies[card]
            require(
                self.left[card] >= 0, f"it has more than the {count} × {self.names[card]} there are"
            )
        return cards

    def shuffled(self, random: np.random.Generator) -> list[int]:
        return list(random.permutation(np.arange(len(self.left)).repeat(self.left)).tolist())


def known_counts(
    known: list[list[list[str]]], truth: Array, names: Sequence[str], key: str
) -> Array:
    """By viewer, holder and kind. Each must be among the holder's cards, counted in `truth`."""
    players = len(truth)
    counts = np.zeros((players, *truth.shape), np.int64)
    for viewer, row in enumerate(by_seat(known, players, key, [])):
        for holder, cards in enumerate(by_seat(row, players, f"{key}[{viewer}]", [])):
            if cards:
                counts[viewer, holder] = count_kinds(indices(cards, names, "card"), len(names))
                is_true = (counts[viewer, holder] <= truth[holder]).all()
                require(is_true, f"{key}[{viewer}][{holder}] lists cards not held")
    return counts


def dump(setup: Setup, games: Array) -> dict[str, Any]:
    game: State = games[0]
    kinds, seats = setup.game.kind_names, range(setup.players)
    if game.status != Status.PLAYING:
        raise TwelveError("the game is over, so it has no position; save it as a replay")
    known = game.known_hands[..., None] >> game.tally_starts & game.tally_masks
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "game": setup.game.name,
        "env_version": setup.game.version,
        "options": setup.rule_options,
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
        "known_hands": [[counted(known[v, h], kinds) for h in seats] for v in seats],
        "chance": [f"{game.chance:016x}", f"{game.stream:016x}"],
        **setup.game.positions().dump(game),
    }


def load(setup: Setup, document: Any, seed: np.uint64) -> Array:
    """A game as `document` describes it, with all that it leaves open dealt from `seed`."""
    if not isinstance(document, dict):
        raise TwelveError(f"a position is a dict, not {type(document).__name__}")
    labeled = {"format": FORMAT, "version": FORMAT_VERSION, **document}
    check_format(labeled, FORMAT, FORMAT_VERSION, "the position")
    if document.get("game", setup.game.name) != setup.game.name:
        raise TwelveError(f"the position is for {document['game']}, not {setup.game.name}")
    setup.game.check_version(document.get("env_version", setup.game.version), "the position")
    own: PositionFormat = setup.game.positions()
    position = validated(own.model, document, "position")
    if position.options != setup.rule_options:
        _check_options(setup, position)

    games, random = setup.copy_of(setup.blank), np.random.default_rng(int(seed))
    game: State = games[0]
    game.chance, game.stream = random.integers(2**64, size=2, dtype=np.uint64)
    if position.chance is not None:
        game.chance, game.stream = (np.uint64(int(bits, 16)) for bits in position.chance)
    _load_turn(setup, position, game)
    _load_cards(setup, position, game, own, random)
    _load_knowledge(setup, position, game)
    own.load(position, game, random)
    single.refresh_legal(games)
    require(game.legal_count > 0, f"player_{game.seat} has no action in phase {position.phase}")
    return games


def _check_options(setup: Setup, position: Position) -> None:
    """A position that was saved lists every rule that it does not play as printed."""
    if not position.options:
        return
    is_saved = "chance" in position.model_fields_set and "format" in position.model_fields_set
    theirs = Setup(setup.game.name, **({} if is_saved else setup.options) | position.options)
    for name in theirs.rules if is_saved else position.options:
        if theirs.options[name] != setup.options[name]:
            raise TwelveError(
                f"the position has {name}={theirs.options[name]!r}, but this env has "
                f"{setup.options[name]!r}"
            )


def _load_turn(setup: Setup, position: Position, game: State) -> None:
    seat = position.turn_seat if position.seat is None else position.seat
    require(max(seat, position.turn_seat) < setup.players, f"seats go up to {setup.players - 1}")
    require(position.turn <= setup.max_turns, f"the turn is past max_turns, {setup.max_turns}")
    phases = [phase.name.lower() for phase in setup.game.phases]
    game.phase = indices([position.phase], phases, "phase")[0]
    game.turn, game.turn_seat = position.turn, position.turn_seat
    game.seat, game.offender = seat, NOBODY


def _load_cards(
    setup: Setup, position: Position, game: State, own: PositionFormat, random: np.random.Generator
) -> None:
    stock = Stock(setup.copies, setup.game.kind_names, "card")
    given = by_seat(position.hands, setup.players, "hands", None)
    hands = [stock.take(hand or []) for hand in given]
    offer, top, discard = map(stock.take, (position.offer, position.deck, position.discard))
    is_keeping = position.phase == "keep"
    require(len(offer) == OFFER_SIZE * is_keeping, "an offer has three cards, in phase keep alone")
    rest = stock.shuffled(random)
    for seat, size in enumerate(by_seat(position.hand_sizes, setup.players, "hand_sizes", None)):
        hand = hands[seat]
        if size is None:
            size = STARTING_HAND if given[seat] is None else len(hand)
        most = setup.hand_limit + (
            own.cards_gained(position.phase) if seat == game.turn_seat else 0
        )
        require(size <= most, f"player_{seat} holds {size} cards, and at most {most} are possible")
        require(len(hand) <= size, f"player_{seat} has more cards listed than its hand size")
        require(
            size - len(hand) <= len(rest), f"too few cards are left to fill player_{seat}'s hand"
        )
        hand += [rest.pop() for _ in range(size - len(hand))]
        game.hands[seat] = count_kinds(hand, len(setup.copies))
        game.hand_sizes[seat] = size
    if position.phase == "discard":
        require(
            game.hand_sizes[game.seat] > setup.hand_limit,
            "nothing is over the hand limit to discard",
        )
    game.offer_size = store_pile(game.offer, offer)
    game.deck_size = store_pile(game.deck, rest + top[::-1])
    game.discard_size = store_pile(game.discard, discard)
    game.discard_counts = count_kinds(discard, len(setup.copies))


def _load_knowledge(setup: Setup, position: Position, game: State) -> None:
    players = setup.players
    for key, stored, most in (
        ("known_deck", game.known_deck, min(LOOK_DEPTH, game.deck_size)),
        ("known_offer", game.known_offer, game.offer_size),
    ):
        depths = by_seat(getattr(position, key), players, key, 0)
        require(max(depths) <= most, f"{key} counts more than the {most} cards that can be known")
        stored[:players] = depths
    hands, kinds = game.hands[:players], setup.game.kind_names
    known = known_counts(position.known_hands, hands, kinds, "known_hands")
    if setup.recall is True:  # each seat knows what all know
        known = np.maximum(known, known.diagonal().T)
    game.known_hands[:players, :players] = (known << game.tally_starts).sum(axis=2)
