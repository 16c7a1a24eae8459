"""The table from one point of view, as text or as a picture. Both are made from a view alone."""

import io

import numpy as np

from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render import canvas
from twelve.envs.render.narration import joined
from twelve.envs.render.picture import lay_out
from twelve.envs.render.tabletop import Tabletop
from twelve.envs.render.viewpoint import Viewpoint

LOG_LINES = 4


class Scene(Viewpoint):
    """`viewer` is a seat, or None to show everything. A notebook displays the picture."""

    def __init__(self, setup: Setup, games: Array, viewer: int | None, log: list[str]) -> None:
        super().__init__(setup, games, viewer)
        self.log = log[-LOG_LINES:]

    @property
    def heading(self) -> str:
        whose = "everything shown" if self.shows_all else f"as {self.names[self.seat]} sees it"
        turn = self.names[self.seat_at(self.view["turn_seat"])]
        return f"Turn {self.view['turn']}, {turn}'s ({whose})"

    def _piles(self) -> str:
        view = self.view
        top = f", top {self.titles(view['discard'][-1:])[0]}" if view["discard"] else ""
        known = f" (from the top: {', '.join(self.titles(view['known_deck']))})" * bool(
            view["known_deck"]
        )
        return f"Deck {view['deck_size']}{known}. Discard pile {len(view['discard'])}{top}."

    def table(self) -> str:
        view = self.view
        rows = [f"{self.game.title}. {self.heading}", *self.game.words.table(self), self._piles()]
        rows.append(
            f"Hand of {self.names[self.seat]}: {joined(self.titles(view['hand']), 'empty')}"
        )
        if view["offer"]:
            rows.append(f"On offer: {joined(self.titles(view['offer']))}")
        return "\n".join(rows)

    def __str__(self) -> str:
        return "\n".join([self.table(), *(f"  | {line}" for line in self.log)])

    def tabletop(self) -> Tabletop:
        table: Tabletop = (self.game.tabletop or Tabletop)(self)
        return table

    def shapes(self) -> list[canvas.Box | canvas.Label]:
        table = self.tabletop()
        return lay_out(self.game.title, self.heading, table.news(), table.zones(), self.log)

    def pixels(self) -> Array:
        return np.array(canvas.image(self.shapes()))

    def png(self) -> bytes:
        file = io.BytesIO()
        canvas.image(self.shapes()).save(file, "png")
        return file.getvalue()

    _repr_png_ = png
