"""Describes what one viewer sees of a game as nested pieces, without sizes or coordinates.

A tabletop is a list of zones, such as the board or a hand. A zone holds tiles, such as a space or a
card. A tile may hold rows of chips, which are small labels. The rendered image (`picture.py`) and
the web page each lay out these same pieces in their own way.

The web page can explain a tile or a chip. It looks up the piece's `name` in the `meanings` of the
game's `core.game.Rulebook`, which says what each card and space does.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from twelve.envs.render.narration import plural
from twelve.envs.render.viewpoint import Viewpoint

# A piece's color, and its state, which is drawn as an outline or a shading. "" is for none.
Tone: TypeAlias = Literal["", "red", "blue", "green", "gold", "violet"]
Mark: TypeAlias = Literal[
    "", "held", "unknown", "dead", "active", "target", "reachable", "turn", "needed"
]
# How well each seat is doing, such as its points. It is None where the viewer cannot know.
Standing: TypeAlias = tuple[int | None, ...]


class Chip(NamedTuple):
    """A small label on a tile, such as one of the cards known to be in a hand."""

    name: str  # the key of its explanation in `Rulebook.meanings`, or "" if it has none
    label: str
    mark: Mark = ""
    tone: Tone = ""


class Row(NamedTuple):
    """A line of chips on a tile.

    If the zone has `columns`, a row may also give its contents as `cells`, with one short text for
    each column. The web page then draws those instead, which takes less room.
    """

    label: str
    chips: tuple[Chip, ...]
    cells: tuple[str, ...] = ()
    tone: Tone = ""  # the color of the cells


class Tile(NamedTuple):
    """A box that stands for a space, a seat, a pile or a face-up card."""

    name: str  # the key of its explanation in `Rulebook.meanings`, or "" if it has none
    title: str
    note: str = ""  # secondary text after the title
    badge: str = ""  # a short fact in a box of its own, such as "3 points"
    mark: Mark = ""
    tone: Tone = ""
    rows: tuple[Row, ...] = ()
    pawns: tuple[int, ...] = ()  # the seats whose pawns stand on it
    seat: int | None = None  # the seat that it describes, if it is a seat's tile
    actions: tuple[str, ...] = ()  # a click on the web page picks whichever of these is legal


class Zone(NamedTuple):
    """A titled group of tiles. The shape "ring" is twelve tiles around the border of a square."""

    shape: Literal["ring", "grid", "list", "piles", "cards", "seats"]
    title: str
    tiles: tuple[Tile, ...]
    inside: tuple[Tile, ...] = ()  # the tiles in the middle of a ring
    columns: tuple[Chip, ...] = ()  # the headings over the `cells` of its tiles' rows
    legend: str = ""  # explains the signs in those cells


class Tabletop:
    """Builds the pieces for one moment of a game, and the texts that the web page shows with them.

    This class works for any game. It lays out the hand, the piles and the seats, and shows the
    rest, such as a board, as lines of text. A game may subclass it to lay out that part too.

    Args:
        scene: What the viewer knows. Nothing else of the game is available here.

    Attributes:
        MOMENTS: The events that can change `standing`. The web page's replay of a game can jump
            from one such event to the next.
        MEASURE: What `standing` counts, as a chart's title.
        TONES: The color of each kind of card.
        QUESTIONS: What the viewer is asked in each phase. A question may name an option of the
            game in braces, as in `{hand_limit}`.
    """

    MOMENTS: tuple[str, ...] = ()
    MEASURE = ""
    TONES: Mapping[str, Tone] = {}
    QUESTIONS: Mapping[str, str] = {}

    def __init__(self, scene: Viewpoint) -> None:
        self.scene = scene
        self.view = scene.view
        self.title = scene.game.words.title

    def zones(self) -> tuple[Zone, ...]:
        """Return all that is to be drawn, in order."""
        lines = self.scene.game.words.table(self.scene)
        line_tiles = tuple(Tile(name="", title=line.strip()) for line in lines)
        return (
            Zone("list", "Table", line_tiles),
            *self.hand(),
            Zone("piles", "Piles", self.piles()),
            self.seats(),
        )

    def question(self) -> str:
        """Return the question that the viewer must answer in the current phase."""
        template = self.QUESTIONS.get(self.view["phase"], "Which move?")
        return template.format(**self.scene.rules)

    def choice(self, action: str) -> str:
        """Put a legal action into words, with any detail in parentheses at the end."""
        return self.scene.game.words.choice(action, self.scene)

    def news(self) -> str:
        """Return a sentence on what is at stake right now, such as an attack, or an empty text."""
        return ""

    def standing(self) -> Standing:
        """Return how well each seat is doing, which the web page plots over the turns."""
        return (None,) * self.scene.players

    def turning_points(self, earlier: Sequence[Standing]) -> list[str]:
        """Return sentences on what is notable in the current standing, such as a new leader.

        Args:
            earlier: The standings before this one, oldest first. There is at least one.
        """
        return []

    def why_it_ended(self) -> str:
        """Explain how the game ended. Called only if it ended by the rules, and was not cut off."""
        return ""

    def result(self, seat: int) -> str:
        """Say what a seat ended the game with, such as its points, as far as the viewer knows."""
        return ""

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        """Return the tile for `count` cards of one kind, on which a click picks from `actions`."""
        return Tile(
            name=kind,
            title=self.title(kind),
            badge=f"×{count}" if count > 1 else "",
            tone=self.TONES.get(kind, ""),
            actions=actions,
        )

    def seat(self, seat: int) -> Tile:
        """Return a seat's tile, with its hand size and the cards that are known to be in it."""
        # How many seats to the viewer's left.
        places = (seat - self.scene.seat) % self.scene.players
        hand_size = self.view["hand_sizes"][places]
        known_cards = self.view["known_hands"][places]
        chips = self.chips(Counter(known_cards))
        unknown_count = hand_size - len(known_cards)
        if known_cards and unknown_count > 0:
            chips += (Chip("", f"{unknown_count} unknown", mark="unknown"),)
        return Tile(
            name="",
            title=self.scene.names[seat],
            mark="turn" if places == self.view["turn_seat"] else "",
            rows=(Row(plural(hand_size, "card"), chips),),
            seat=seat,
            actions=(f"opponent:{places}",),
        )

    def seats(self) -> Zone:
        """Return the zone that has a tile for each seat."""
        return Zone("seats", "Seats", tuple(map(self.seat, range(self.scene.players))))

    def hand(self) -> tuple[Zone, ...]:
        """Return a zone for the viewer's hand, after one for the offer if there is one.

        The offer is the three cards that the viewer has just drawn, of which it keeps one.
        """
        offer = Counter[str](self.view["offer"])
        hand_tiles = []
        for kind, count in Counter[str](self.view["hand"]).items():
            # During an offer the hand is not clickable, since an action such as `keep:bow` refers
            # to an offered card and not to one of the same kind in the hand.
            actions = () if offer else self.actions_on(kind)
            hand_tiles.append(self.card(kind, count, actions))
        hand = Zone("cards", f"Hand of {self.scene.names[self.scene.seat]}", tuple(hand_tiles))
        if not offer:
            return (hand,)
        offer_tiles = [self.card(kind, count, (f"keep:{kind}",)) for kind, count in offer.items()]
        return Zone("cards", "On offer: keep one", tuple(offer_tiles)), hand

    def piles(self) -> tuple[Tile, ...]:
        """Return the tiles for the deck and the discard pile."""
        view = self.view
        deck = Tile(
            name="",
            title="Deck",
            badge=plural(view["deck_size"], "card"),
            rows=nonempty_rows(Row("From the top", self.chips_in_order(view["known_deck"]))),
            actions=("draw",),
        )
        discard = Tile(
            name="",
            title="Discard pile",
            badge=plural(len(view["discard"]), "card"),
            rows=nonempty_rows(Row("Top", self.chips_in_order(view["discard"][-1:]))),
            actions=("take_discard",),
        )
        return deck, discard

    def chip(self, name: str, count: int = 1) -> Chip:
        """Return the chip for `count` cards of one kind."""
        return Chip(name, with_count(self.title(name), count), tone=self.TONES.get(name, ""))

    def chips(self, counts: Mapping[str, int]) -> tuple[Chip, ...]:
        """Return one chip for each name, with its count."""
        return tuple(self.chip(name, count) for name, count in counts.items())

    def chips_in_order(self, names: Iterable[str]) -> tuple[Chip, ...]:
        """Return one chip for each card of a sequence, without merging those of one kind."""
        return tuple(map(self.chip, names))

    def actions_on(self, name: str) -> tuple[str, ...]:
        """Return the names of all actions, legal or not, that are `name` or end in `:name`."""
        return _actions_on(name, self.scene.game.action_names)


@functools.cache
def _actions_on(name: str, action_names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(action for action in action_names if action.rpartition(":")[2] == name)


def with_count(label: str, count: int) -> str:
    """Return a label such as "Bow ×2". A count of one is left out."""
    return f"{label} ×{count}" if count > 1 else label


def nonempty_rows(*rows: Row) -> tuple[Row, ...]:
    """Return the rows that have at least one chip."""
    return tuple(row for row in rows if row.chips)
