"""What lies on the table in Twelve Brothers."""

from collections import Counter

from twelve.envs.brothers.cards import BROTHER_NAMES, FIRST_EVENT, KIND_NAMES
from twelve.envs.brothers.narration import EFFECTS, attempt, deeds, title
from twelve.envs.render.narration import plural
from twelve.envs.render.tabletop import Chip, Mark, Row, Standing, Tabletop, Tile, Zone, filled


class BrothersTabletop(Tabletop):
    MOMENTS = ("death", "revive")
    MEASURE = "Living Favorites"
    TONES = {
        **dict.fromkeys(KIND_NAMES[FIRST_EVENT:], "blue"),
        "kill": "red",
        "plot": "violet",
        "save": "green",
        "accomplice": "gold",
        "fooled_again": "gold",
    }

    def zones(self) -> tuple[Zone, ...]:
        living = len(BROTHER_NAMES) - len(self.view["dead"])
        heading = f"Brothers: {living} alive. A pawn marks a seat's known Favorite"
        return (
            Zone("grid", heading, tuple(map(self._brother, BROTHER_NAMES))),
            *self.hand(),
            Zone("piles", "Piles", (*self.piles(), self._fate())),
            self.seats(),
        )

    def news(self) -> str:
        return attempt(self.scene)

    def standing(self) -> Standing:
        return tuple(map(self._living_favorites, range(self.scene.players)))

    def turning_points(self, before: Standing) -> list[str]:
        changes = zip(self.scene.names, before, self.standing(), strict=True)
        return [f"{name} has no living Favorite." for name, was, now in changes if was and now == 0]

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        return super().card(kind, count, actions)._replace(note=EFFECTS[kind])

    def seat(self, seat: int) -> Tile:
        tile, scene, living = super().seat(seat), self.scene, self._living_favorites(seat)
        label = "Known Favorites" if living is None else f"Favorites ({living} alive)"
        rows = filled(
            Row(label, self.chips(Counter(scene.by_seat("known_favorites")[seat]))),
            Row("Has saved", self.chips(deeds(scene, "saves", seat))),
            Row("Has attacked", self.chips(deeds(scene, "attacks", seat))),
        )
        return tile._replace(rows=tile.rows + rows)

    def chip(self, name: str, count: int = 1) -> Chip:
        if name not in BROTHER_NAMES:
            return super().chip(name, count)
        label = name.title() + f" ×{count}" * (count > 1)
        return Chip("", label, "dead" if name in self.view["dead"] else "")

    def _living_favorites(self, seat: int) -> int | None:
        known = self.scene.by_seat("known_favorites")[seat]
        if len(known) < len(self.view["favorites"]):  # every seat holds as many
            return None
        return len(set(known) - set(self.view["dead"]))

    def _brother(self, brother: str) -> Tile:
        view = self.view
        mark: Mark = ""
        if brother in view["dead"]:
            mark = "dead"
        elif brother == view["target"]:
            mark = "target"
        elif brother in view["active"]:
            mark = "active"
        is_last = mark != "dead" and len(view["dead"]) == len(BROTHER_NAMES) - 1
        backers = enumerate(self.scene.by_seat("known_favorites"))
        first_name, epithet = title(brother).split(" ", 1)
        return Tile(
            "brother",
            first_name,
            epithet,
            "Crowned" if is_last else mark.title(),
            mark,
            pawns=tuple(seat for seat, favorites in backers if brother in favorites),
            actions=self.actions_on(brother),
        )

    def _fate(self) -> Tile:
        view = self.view
        elsewhere = len(view["dead"]) + len(view["active"]) + len(view["fate_discard"])
        return Tile(
            "fate_deck",
            "Fate deck",
            plural(len(view["fate_discard"]), "discard"),
            str(len(BROTHER_NAMES) - elsewhere),
            rows=filled(Row("From the top", self.in_order(view["known_fate"]))),
        )
