"""Arranges a game of Twelve Brothers for the picture and the web page.

A tabletop describes what one viewer sees, without sizes or coordinates. It is made of zones such as
the hand, which hold tiles such as a card. A tile holds rows of chips, which are small labels. A
seat wins if one of its secret Favorites is the last of the twelve brothers alive. The viewer may
know only some of another seat's Favorites.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from twelve.envs.brothers.cards import BROTHER_NAMES, FIRST_EVENT, KIND_NAMES
from twelve.envs.brothers.narration import EFFECTS, attack_in_words, deeds, first_names, title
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
    nonempty_rows,
    with_count,
)


class BrothersTabletop(Tabletop):
    """The twelve brothers, the viewer's hand, the piles and the seats."""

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
        heading = f"Brothers: {len(self._living())} alive. A pawn marks a seat's known Favorite"
        brothers = tuple(self._brother_tile(name) for name in BROTHER_NAMES)
        # The page can also show the seats as a table, with a column for each brother.
        columns = tuple(Chip("", name.title(), self._mark(name)) for name in BROTHER_NAMES)
        legend = "★ a known Favorite, +2 saved him twice, −2 attacked him twice"
        return (
            Zone("grid", heading, brothers),
            *self.hand(),
            Zone("piles", "Piles", (*self.piles(), self._fate_tile())),
            self.seats()._replace(columns=columns, legend=legend),
        )

    def news(self) -> str:
        return attack_in_words(self.scene)

    def standing(self) -> Standing:
        """Return each seat's number of living Favorites, or None where the viewer cannot tell."""
        return tuple(self._living_favorite_count(seat) for seat in range(self.scene.players))

    def turning_points(self, earlier: Sequence[Standing]) -> list[str]:
        """Announce each seat that has just lost its last living Favorite, or regained one."""
        sentences = []
        for name, before, now in zip(self.scene.names, earlier[-1], self.standing(), strict=True):
            if before is None or now is None:
                continue
            if before == 0 and now > 0:
                sentences.append(f"{name} has a living Favorite again.")
            elif before > 0 and now == 0:
                sentences.append(f"{name} has no living Favorite.")
        return sentences

    def why_it_ended(self) -> str:
        (heir,) = self._living()
        return f"{title(heir)} is the last one alive. All who have him among their Favorites win."

    def result(self, seat: int) -> str:
        """List the seat's Favorites with the living ones first, if the viewer knows them all."""
        if not self._knows_all_favorites(seat):
            return ""
        favorites = self._known_favorites(seat)
        return first_names(sorted(favorites, key=lambda brother: brother in self.view["dead"]))

    def card(self, kind: str, count: int, actions: tuple[str, ...]) -> Tile:
        """Return a card's tile, with a note on what the card does."""
        effect = EFFECTS[kind]
        if kind == "fooled_again" and self.scene.rules["fooled_again"] == "attacker":
            effect = "cancel a Save of your own target"
        return super().card(kind, count, actions)._replace(note=effect)

    def seat(self, seat: int) -> Tile:
        """Add to a seat's tile its known Favorites, and whom it has saved and attacked."""
        living_count = self._living_favorite_count(seat)
        label = "Known Favorites" if living_count is None else f"Favorites ({living_count} alive)"
        rows = nonempty_rows(
            self._brothers_row(label, Counter(self._known_favorites(seat)), "★", "gold"),
            self._brothers_row("Has saved", deeds(self.scene, "saves", seat), "+{}", "green"),
            self._brothers_row("Has attacked", deeds(self.scene, "attacks", seat), "−{}", "red"),
        )
        tile = super().seat(seat)
        return tile._replace(rows=tile.rows + rows)

    def chip(self, name: str, count: int = 1) -> Chip:
        """Return a chip for a card or a brother. A brother's chip shows only his first name."""
        if name not in BROTHER_NAMES:
            return super().chip(name, count)
        mark: Mark = "dead" if name in self.view["dead"] else ""
        return Chip("", with_count(name.title(), count), mark)

    def _brothers_row(
        self, label: str, counts: Mapping[str, int], cell_format: str, tone: Tone
    ) -> Row:
        """Return a row of counts by brother, as chips and as cells for the page's seat table."""
        cells = [
            cell_format.format(counts[name]) if name in counts else "" for name in BROTHER_NAMES
        ]
        return Row(label, self.chips(counts), tuple(cells), tone)

    def _living(self) -> set[str]:
        return set(BROTHER_NAMES) - set(self.view["dead"])

    def _known_favorites(self, seat: int) -> list[str]:
        favorites: list[str] = self.scene.by_seat("known_favorites")[seat]
        return favorites

    def _knows_all_favorites(self, seat: int) -> bool:
        # Every seat holds as many Favorites as the viewer does.
        return len(self._known_favorites(seat)) == len(self.view["favorites"])

    def _living_favorite_count(self, seat: int) -> int | None:
        if not self._knows_all_favorites(seat):
            return None
        return len(self._living().intersection(self._known_favorites(seat)))

    def _mark(self, brother: str) -> Mark:
        if brother in self.view["dead"]:
            return "dead"
        if brother == self.view["target"]:
            return "target"
        return "active" if brother in self.view["active"] else ""

    def _brother_tile(self, brother: str) -> Tile:
        mark = self._mark(brother)
        is_last_alive = self._living() == {brother}
        favorites_by_seat = self.scene.by_seat("known_favorites")
        backers = [seat for seat, favorites in enumerate(favorites_by_seat) if brother in favorites]
        first_name, epithet = title(brother).split(" ", 1)
        return Tile(
            name="brother",
            title=first_name,
            note=epithet,
            badge="Crowned" if is_last_alive else mark.title(),
            mark=mark,
            pawns=tuple(backers),
            actions=self.actions_on(brother),
        )

    def _fate_tile(self) -> Tile:
        view = self.view
        deck_size = len(self._living()) - len(view["active"]) - len(view["fate_discard"])
        return Tile(
            name="fate_deck",
            title="Fate deck",
            note=plural(len(view["fate_discard"]), "discard"),
            badge=plural(deck_size, "card"),
            rows=nonempty_rows(Row("From the top", self.chips_in_order(view["known_fate"]))),
        )
