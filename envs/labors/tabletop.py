"""Arranges a game of Twelve Labors for the picture and the web page.

A tabletop describes what one viewer sees, without sizes or coordinates. It is made of zones such as
the board, which hold tiles such as a space. A tile holds rows of chips, which are small labels.
Labors and Adventures are the quests on which players spend cards for points.
"""

from collections.abc import Sequence

from twelve.envs.labors.cards import LABORS, ROUTES, SPACE_NAMES
from twelve.envs.labors.narration import INSTRUCTIONS, next_move_in_words, title
from twelve.envs.render.narration import joined, plural
from twelve.envs.render.tabletop import Chip, Row, Standing, Tabletop, Tile, Tone, Zone

_ROUTE_ENDS = {SPACE_NAMES[start]: SPACE_NAMES[end] for start, end in ROUTES.items()}
# A space's color shows what it is for.
_SPACE_TONES: dict[str, Tone] = {
    **dict.fromkeys(("greece", "mount_olympus", "black_sea", "italy"), "green"),  # give cards
    **dict.fromkeys(_ROUTE_ENDS, "blue"),  # offer a shortcut to another space
    **dict.fromkeys(("mycenae", "delphi", "crete"), "violet"),  # help a later turn
    "mediterranean": "gold",  # has the Adventures
}


class LaborsTabletop(Tabletop):
    """The board, the face-up Labors, the viewer's hand and the seats."""

    MOMENTS = ("labor", "adventure")
    MEASURE = "Points"
    QUESTIONS = {
        "move": "Move to which space?",
        "steal": "Steal a card from whom?",
        "greece": "Draw, or take the top discard?",
        "draw_or_travel": "Draw now, or travel next turn?",
        "black_sea": "Discard which card, to draw two?",
        "adventure": "Complete the Adventure?",
        "keep": "Keep which card?",
        "labor": "Complete a Labor?",
        "discard": "Discard which card, to get down to {hand_limit}?",
    }

    def zones(self) -> tuple[Zone, ...]:
        spaces = tuple(self._space_tile(space) for space in SPACE_NAMES)
        labors = tuple(self._labor_tile(name) for name in self.view["labors"])
        return (
            Zone("ring", "Board", spaces, inside=(self._adventure_tile(), *self.piles())),
            Zone("list", f"Labors: {self.view['labors_left']} to go", labors),
            *self.hand(),
            self.seats(),
        )

    def standing(self) -> Standing:
        """Return each seat's points."""
        return tuple(self.scene.by_seat("points"))

    def turning_points(self, earlier: Sequence[Standing]) -> list[str]:
        """Announce a sole leader, unless that seat was also the last one to lead alone."""
        leaders = _leaders(self.standing())
        earlier_sole_leaders = [seats for seats in map(_leaders, earlier) if len(seats) == 1]
        if len(leaders) > 1:
            return []
        if earlier_sole_leaders and earlier_sole_leaders[-1] == leaders:
            return []
        return [f"{self.scene.names[leaders[0]]} takes the lead."]

    def choice(self, action: str) -> str:
        """Put an action into words. What the space Mycenae does depends on the option `mycenae`."""
        words = super().choice(action)
        return words.replace(INSTRUCTIONS["mycenae"], self._instruction("mycenae"))

    def why_it_ended(self) -> str:
        leaders = [self.scene.names[seat] for seat in _leaders(self.standing())]
        verb = "share" if len(leaders) > 1 else "has"
        points = max(self.view["points"])
        return f"The last Labor is done, and {joined(leaders)} {verb} the most points, {points}."

    def result(self, seat: int) -> str:
        return plural(self.scene.by_seat("points")[seat], "point")

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        """Mark a card that one of the revealed Labors needs."""
        is_needed = any(kind in LABORS[name].needs.split() for name in self.view["labors"])
        tile = super().card(kind, count, actions)
        return tile._replace(tone="blue", mark="needed" if is_needed else "")

    def seat(self, seat: int) -> Tile:
        """Add to a seat's tile where its pawn stands, how it moves next, and its points."""
        space = self.scene.by_seat("spaces")[seat]
        next_move = self.scene.by_seat("next_moves")[seat]
        points = self.scene.by_seat("points")[seat]
        if next_move == "any_empty" and self._may_roll_after_mycenae():
            plan = "rolls or moves freely next"
        else:
            plan = next_move_in_words(space, next_move)
        where = f"on {title(space)}, {plan}" if plan else f"on {title(space)}"
        return super().seat(seat)._replace(note=where, badge=plural(points, "point"))

    def _may_roll_after_mycenae(self) -> bool:
        return bool(self.scene.rules["mycenae"] == "optional")

    def _instruction(self, space: str) -> str:
        if space == "mycenae" and self._may_roll_after_mycenae():
            return "next turn, roll or go to any empty space"
        return INSTRUCTIONS[space]

    def _space_tile(self, space: str) -> Tile:
        labor_count = sum(SPACE_NAMES[LABORS[name].space] == space for name in self.view["labors"])
        pawn_spaces = self.scene.by_seat("spaces")
        actions = [f"move:{space}"]
        # On the page, the viewer travels by clicking the space where its route ends.
        if space == _ROUTE_ENDS.get(pawn_spaces[self.scene.seat]):
            actions.append("travel")
        return Tile(
            name=space,
            title=title(space),
            note=self._instruction(space),
            badge=plural(labor_count, "Labor") if labor_count else "",
            mark="reachable" if space in self.view["destinations"] else "",
            tone=_SPACE_TONES[space],
            pawns=tuple(seat for seat, pawn_space in enumerate(pawn_spaces) if pawn_space == space),
            actions=tuple(actions),
        )

    def _labor_tile(self, name: str) -> Tile:
        labor = LABORS[name]
        return Tile(
            name=name,
            title=labor.title,
            note=f"at {title(SPACE_NAMES[labor.space])}",
            badge=plural(labor.points, "point"),
            tone="red",
            rows=(self._needs_row(labor.needs.split()),),
            actions=(f"labor:{name}",),
        )

    def _adventure_tile(self) -> Tile:
        adventure = self.view["adventure"]
        if not adventure:
            return Tile(name="adventure", title="No Adventure is left")
        return Tile(
            name="adventure",
            title=adventure["name"],
            note=f"Adventure, {self.view['adventures_left']} left",
            badge=plural(adventure["points"], "point"),
            tone="gold",
            rows=(self._needs_row(adventure["needs"]),),
            actions=("adventure",),
        )

    def _needs_row(self, needs: list[str]) -> Row:
        """Return a chip for each needed kind of card, marked if the viewer holds one."""
        hand = self.view["hand"]
        chips = [Chip(kind, title(kind), mark="held" if kind in hand else "") for kind in needs]
        return Row("", tuple(chips))


def _leaders(standing: Standing) -> list[int]:
    """Return the seats with the most points."""
    # Points are public, so none is None. The `or` is there for the type checker.
    best = max(points or 0 for points in standing)
    return [seat for seat, points in enumerate(standing) if points == best]
