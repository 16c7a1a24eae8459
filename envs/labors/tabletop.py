"""What lies on the table in Twelve Labors."""

from collections import Counter

from twelve.envs.labors.cards import LABORS, ROUTES, SPACE_NAMES
from twelve.envs.labors.narration import INSTRUCTIONS, next_move, title
from twelve.envs.render.narration import plural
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

    def turning_points(self, before: Standing) -> list[str]:
        leaders = _leaders(self.standing())
        if len(leaders) > 1 or leaders == _leaders(before):
            return []
        return [f"{self.scene.names[leaders[0]]} takes the lead."]

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        return super().card(kind, count, actions)._replace(tone="blue")

    def seat(self, seat: int) -> Tile:
        space, how, points = (
            self.scene.by_seat(key)[seat] for key in ("spaces", "next_moves", "points")
        )
        where = ", ".join(filter(None, [f"on {title(space)}", next_move(space, how)]))
        return super().seat(seat)._replace(note=where, badge=plural(points, "point"))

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
                INSTRUCTIONS[space],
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
            f"+{labor.points}",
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
            f"+{adventure['points']}",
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
