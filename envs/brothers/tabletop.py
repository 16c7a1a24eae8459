"""What lies on the table in Twelve Brothers."""

from collections import Counter
from collections.abc import Mapping, Sequence

from twelve.envs.brothers.cards import BROTHER_NAMES, FIRST_EVENT, KIND_NAMES
from twelve.envs.brothers.narration import EFFECTS, attempt, deeds, first_names, title
from twelve.envs.render.narration import plural
from twelve.envs.render.tabletop import (
    Chip,
    Mark,
    Row,
    Standing,
    Tabletop,
    Tile,
    Tone,
    Zone,
    filled,
)


class BrothersTabletop(Tabletop):
    MOMENTS = ("death", "revive", "abandon")
    MEASURE = "Living Favorites"
    TONES = {
        **dict.fromkeys(KIND_NAMES[FIRST_EVENT:], "blue"),
        "kill": "red",
        "plot": "violet",
        "save": "green",
        "accomplice": "gold",
        "fooled_again": "gold",
    }
    QUESTIONS = {
        "event": "Play an event card?",
        "intrigue": "Steal a card from whom?",
        "subterfuge": "See one of whose Favorites?",
        "mislead": "Who must discard?",
        "spies": "See whose hand?",
        "revive": "Bring back which brother?",
        "keep": "Keep which card?",
        "abandon": "Abandon which Favorite?",
        "dismiss": "Dismiss which Active Brother?",
        "kill": "Attack an Active Brother?",
        "pay": "Pay with which cards?",
        "save": "Play a Save?",
        "fooled_again": "Cancel the Save?",
        "discard": "Discard which card, to get down to {hand_limit}?",
    }

    def zones(self) -> tuple[Zone, ...]:
        living = len(BROTHER_NAMES) - len(self.view["dead"])
        heading = f"Brothers: {living} alive. A pawn marks a seat's known Favorite"
        columns = tuple(Chip("", name.title(), self._mark(name)) for name in BROTHER_NAMES)
        legend = "★ a known Favorite, +2 saved him twice, −2 attacked him twice"
        return (
            Zone("grid", heading, tuple(map(self._brother, BROTHER_NAMES))),
            *self.hand(),
            Zone("piles", "Piles", (*self.piles(), self._fate())),
            self.seats()._replace(columns=columns, legend=legend),
        )

    def news(self) -> str:
        return attempt(self.scene)

    def standing(self) -> Standing:
        return tuple(map(self._living_favorites, range(self.scene.players)))

    def turning_points(self, earlier: Sequence[Standing]) -> list[str]:
        return [
            f"{name} has a living Favorite again." if now else f"{name} has no living Favorite."
            for name, was, now in zip(self.scene.names, earlier[-1], self.standing(), strict=True)
            if None not in (was, now) and bool(was) != bool(now)
        ]

    def why_it_ended(self) -> str:
        (heir,) = set(BROTHER_NAMES) - set(self.view["dead"])
        return f"{title(heir)} is the last one alive. All who have him among their Favorites win."

    def result(self, seat: int) -> str:
        known, dead = self.scene.by_seat("known_favorites")[seat], self.view["dead"]
        is_whole = self._living_favorites(seat) is not None
        living_first = sorted(known, key=dead.__contains__)
        return first_names(living_first) if is_whole else ""

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        is_limited = kind == "fooled_again" and self.scene.rules["fooled_again"] == "attacker"
        effect = "cancel a Save of your own target" if is_limited else EFFECTS[kind]
        return super().card(kind, count, actions)._replace(note=effect)

    def seat(self, seat: int) -> Tile:
        tile, scene, living = super().seat(seat), self.scene, self._living_favorites(seat)
        label = "Known Favorites" if living is None else f"Favorites ({living} alive)"
        rows = filled(
            self._tally(label, Counter(scene.by_seat("known_favorites")[seat]), "★", "gold"),
            self._tally("Has saved", deeds(scene, "saves", seat), "+{}", "green"),
            self._tally("Has attacked", deeds(scene, "attacks", seat), "−{}", "red"),
        )
        return tile._replace(rows=tile.rows + rows)

    def _tally(self, label: str, counts: Mapping[str, int], sign: str, tone: Tone) -> Row:
        cells = (sign.format(counts[name]) if name in counts else "" for name in BROTHER_NAMES)
        return Row(label, self.chips(counts), tuple(cells), tone)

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

    def _mark(self, brother: str) -> Mark:
        if brother in self.view["dead"]:
            return "dead"
        if brother == self.view["target"]:
            return "target"
        return "active" if brother in self.view["active"] else ""

    def _brother(self, brother: str) -> Tile:
        view, mark = self.view, self._mark(brother)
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
            plural(len(BROTHER_NAMES) - elsewhere, "card"),
            rows=filled(Row("From the top", self.in_order(view["known_fate"]))),
        )
