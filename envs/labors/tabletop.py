"""What lies on the table in Twelve Labors."""

from collections import Counter
from collections.abc import Sequence

from twelve.envs.labors.cards import LABORS, ROUTES, SPACE_NAMES
from twelve.envs.labors.narration import INSTRUCTIONS, next_move, title
from twelve.envs.render.narration import joined, plural
from twelve.envs.render.tabletop import Chip, Row, Standing, Tabletop, Tile, Tone, Zone

_ROUTE_STARTS = [space.name.lower() for space in ROUTES]
_SPACE_TONES: dict[str, Tone] = {
    **dict.fromkeys(("greece", "mount_olympus", "black_sea", "italy"), "green"),  # give cards
    **dict.fromkeys(_ROUTE_STARTS, "blue"),
    **dict.fromkeys(("mycenae", "delphi", "crete"), "violet"),  # help a later turn
    "mediterranean": "gold",
}


class LaborsTabletop(Tabletop):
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
        view = self.view
        labors = tuple(map(self._labor, view["labors"]))
        return (
            Zone("ring", "Board", self._spaces(), (self._adventure(), *self.piles())),
            Zone("list", f"Labors: {view['labors_left']} to go", labors),
            *self.hand(),
            self.seats(),
        )

    def standing(self) -> Standing:
        return tuple(self.scene.by_seat("points"))

    def turning_points(self, earlier: Sequence[Standing]) -> list[str]:
        """To draw level takes no lead, and to pull away again changes none."""
        leaders = _leaders(self.standing())
        former = [each for each in map(_leaders, earlier) if len(each) == 1]
        if len(leaders) > 1 or [leaders] == former[-1:]:
            return []
        return [f"{self.scene.names[leaders[0]]} takes the lead."]

    def choice(self, action: str) -> str:
        return super().choice(action).replace(INSTRUCTIONS["mycenae"], self._instruction("mycenae"))

    def why_it_ended(self) -> str:
        leaders = [self.scene.names[seat] for seat in _leaders(self.standing())]
        verb, most = "share" if leaders[1:] else "has", max(self.view["points"])
        return f"The last Labor is done, and {joined(leaders)} {verb} the most points, {most}."

    def result(self, seat: int) -> str:
        return plural(self.scene.by_seat("points")[seat], "point")

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        return super().card(kind, count, actions)._replace(tone="blue")

    def seat(self, seat: int) -> Tile:
        space, how, points = (
            self.scene.by_seat(key)[seat] for key in ("spaces", "next_moves", "points")
        )
        is_a_choice = how == "any_empty" and self.scene.rules["mycenae"] == "optional"
        plan = "rolls or moves freely next" if is_a_choice else next_move(space, how)
        where = ", ".join(filter(None, [f"on {title(space)}", plan]))
        return super().seat(seat)._replace(note=where, badge=plural(points, "point"))

    def _instruction(self, space: str) -> str:
        if space == "mycenae" and self.scene.rules["mycenae"] == "optional":
            return "next turn, roll or go to any empty space"
        return INSTRUCTIONS[space]

    def _spaces(self) -> tuple[Tile, ...]:
        view, pawns = self.view, self.scene.by_seat("spaces")
        labors = Counter(LABORS[labor].space.name.lower() for labor in view["labors"])
        travels = {
            ROUTES[start].name.lower(): ("travel",)
            for start in ROUTES
            if start.name.lower() == view["spaces"][0]
        }
        return tuple(
            Tile(
                space,
                title(space),
                self._instruction(space),
                plural(labors[space], "Labor") if labors[space] else "",
                "reachable" if space in view["destinations"] else "",
                _SPACE_TONES[space],
                pawns=tuple(seat for seat, at in enumerate(pawns) if at == space),
                actions=(f"move:{space}", *travels.get(space, ())),
            )
            for space in SPACE_NAMES
        )

    def _labor(self, name: str) -> Tile:
        labor = LABORS[name]
        return Tile(
            name,
            labor.title,
            f"at {title(labor.space.name.lower())}",
            plural(labor.points, "point"),
            tone="red",
            rows=(self._needs(labor.needs.split()),),
            actions=(f"labor:{name}",),
        )

    def _adventure(self) -> Tile:
        adventure = self.view["adventure"]
        if not adventure:
            return Tile("adventure", "No Adventure is left")
        return Tile(
            "adventure",
            adventure["name"],
            f"Adventure, {self.view['adventures_left']} left",
            plural(adventure["points"], "point"),
            tone="gold",
            rows=(self._needs(adventure["needs"]),),
            actions=("adventure",),
        )

    def _needs(self, kinds: list[str]) -> Row:
        hand = self.view["hand"]
        return Row("", tuple(Chip(k, title(k), "held" if k in hand else "") for k in kinds))


def _leaders(standing: Standing) -> list[int]:
    best = max(points or 0 for points in standing)
    return [seat for seat, points in enumerate(standing) if points == best]
