"""What lies on the table, as pieces without sizes. The page and the picture both lay these out."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from twelve.envs.render.narration import plural
from twelve.envs.render.viewpoint import Viewpoint

Tone: TypeAlias = Literal["", "red", "blue", "green", "gold", "violet"]
Mark: TypeAlias = Literal["", "held", "unknown", "dead", "active", "target", "reachable", "turn"]
Standing: TypeAlias = tuple[int | None, ...]  # by seat; None where the viewer cannot know


class Chip(NamedTuple):
    """A card that is mentioned in passing, or without a `name`, a mere word."""

    name: str  # the rulebook explains a piece by this name
    label: str
    mark: Mark = ""
    tone: Tone = ""


class Row(NamedTuple):
    """`cells` say the same as the chips in less room, with one for each of the zone's `columns`."""

    label: str
    chips: tuple[Chip, ...]
    cells: tuple[str, ...] = ()
    tone: Tone = ""  # of the cells


class Tile(NamedTuple):
    """A space, a seat, a pile or a card that lies face up."""

    name: str
    title: str
    note: str = ""
    badge: str = ""
    mark: Mark = ""
    tone: Tone = ""
    rows: tuple[Row, ...] = ()
    pawns: tuple[int, ...] = ()
    seat: int | None = None  # if the tile is that seat's place
    actions: tuple[str, ...] = ()  # it stands for the one that is legal


class Zone(NamedTuple):
    """A ring is twelve tiles around a square, with `inside` in its middle."""

    shape: Literal["ring", "grid", "list", "piles", "cards", "seats"]
    title: str
    tiles: tuple[Tile, ...]
    inside: tuple[Tile, ...] = ()
    columns: tuple[Chip, ...] = ()
    legend: str = ""  # of the cells under the columns


class Tabletop:
    """The table of any game, with the game's own part as lines of text. A game may subclass it."""

    MOMENTS: tuple[str, ...] = ()  # the events that change a standing, which a replay jumps between
    MEASURE = ""  # what `standing` counts
    TONES: Mapping[str, Tone] = {}  # by kind of card
    QUESTIONS: Mapping[str, str] = {}  # by phase; each may name an option, as in {hand_limit}

    def __init__(self, scene: Viewpoint) -> None:
        self.scene, self.view, self.title = scene, scene.view, scene.game.words.title

    def zones(self) -> tuple[Zone, ...]:
        lines = (Tile("", line.strip()) for line in self.scene.game.words.table(self.scene))
        piles = Zone("piles", "Piles", self.piles())
        return Zone("list", "Table", tuple(lines)), *self.hand(), piles, self.seats()

    def question(self) -> str:
        """What the viewer is asked."""
        usual = "Which move?"
        return self.QUESTIONS.get(self.view["phase"], usual).format(**self.scene.rules)

    def choice(self, action: str) -> str:
        """A legal action for a person, with any detail in parentheses at its end."""
        return self.scene.game.words.choice(action, self.scene)

    def news(self) -> str:
        """What is at stake right now, if anything."""
        return ""

    def standing(self) -> Standing:
        """How each seat is doing, for the chart of the game's course."""
        return (None,) * self.scene.players

    def turning_points(self, earlier: Sequence[Standing]) -> list[str]:
        """What is notable in the step from the last of the `earlier` standings, as sentences."""
        return []

    def why_it_ended(self) -> str:
        """For a game that was played to its end."""
        return ""

    def result(self, seat: int) -> str:
        """What the seat ended with, as far as the viewer knows."""
        return ""

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        badge, tone = f"×{count}" * (count > 1), self.TONES.get(kind, "")
        return Tile(kind, self.title(kind), badge=badge, tone=tone, actions=actions)

    def seat(self, seat: int) -> Tile:
        scene, places = self.scene, (seat - self.scene.seat) % self.scene.players
        size, known = self.view["hand_sizes"][places], self.view["known_hands"][places]
        chips = self.chips(Counter(known))
        if size > len(known) > 0:
            chips += (Chip("", f"{size - len(known)} unknown", "unknown"),)
        return Tile(
            "",
            scene.names[seat],
            mark="turn" if places == self.view["turn_seat"] else "",
            rows=(Row(plural(size, "card"), chips),),
            seat=seat,
            actions=(f"opponent:{places}",),
        )

    def seats(self) -> Zone:
        return Zone("seats", "Seats", tuple(map(self.seat, range(self.scene.players))))

    def hand(self) -> tuple[Zone, ...]:
        """The cards on offer, if there are any, and the viewer's hand."""
        offer, hand = (Counter[str](self.view[key]) for key in ("offer", "hand"))
        on_offer = tuple(self.card(kind, n, (f"keep:{kind}",)) for kind, n in offer.items())
        held = tuple(
            self.card(kind, n, () if offer else self.actions_on(kind)) for kind, n in hand.items()
        )
        own = Zone("cards", f"Hand of {self.scene.names[self.scene.seat]}", held)
        return (Zone("cards", "On offer: keep one", on_offer), own) if offer else (own,)

    def piles(self) -> tuple[Tile, ...]:
        view = self.view
        return (
            Tile(
                "",
                "Deck",
                badge=plural(view["deck_size"], "card"),
                rows=filled(Row("From the top", self.in_order(view["known_deck"]))),
                actions=("draw",),
            ),
            Tile(
                "",
                "Discard pile",
                badge=plural(len(view["discard"]), "card"),
                rows=filled(Row("Top", self.in_order(view["discard"][-1:]))),
                actions=("take_discard",),
            ),
        )

    def chip(self, name: str, count: int = 1) -> Chip:
        label = self.title(name) + f" ×{count}" * (count > 1)
        return Chip(name, label, tone=self.TONES.get(name, ""))

    def chips(self, counts: Mapping[str, int]) -> tuple[Chip, ...]:
        return tuple(self.chip(name, count) for name, count in counts.items())

    def in_order(self, names: Iterable[str]) -> tuple[Chip, ...]:
        return tuple(map(self.chip, names))

    def actions_on(self, name: str) -> tuple[str, ...]:
        return _actions_on(name, self.scene.game.action_names)


@functools.cache
def _actions_on(name: str, action_names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(action for action in action_names if action.rpartition(":")[2] == name)


def filled(*rows: Row) -> tuple[Row, ...]:
    return tuple(row for row in rows if row.chips)
