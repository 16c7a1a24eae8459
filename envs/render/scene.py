"""The table from one point of view, as text or as a picture. Both are made from a view alone."""

import io
from typing import Any

import numpy as np

from twelve.envs.jit.compiled import Array
from twelve.envs.observing import view_of
from twelve.envs.options import Setup
from twelve.envs.render import canvas
from twelve.envs.render.narration import counted_titles, joined, seat_names
from twelve.envs.render.picture import lay_out
from twelve.envs.render.tabletop import Tabletop, plural

LOG_LINES = 4


class Scene:
    """`viewer` is a seat, or None to show everything. A notebook displays the picture."""

    def __init__(self, setup: Setup, games: Array, viewer: int | None, log: list[str]) -> None:
        self.game, self.players, self.log = setup.game, setup.players, log[-LOG_LINES:]
        self.shows_all = viewer is None
        self.seat = int(games["seat"][0]) if viewer is None else viewer
        self.view = view_of(setup, games, self.seat, self.shows_all)
        self.names = seat_names(setup.players)

    def by_seat(self, key: str) -> list[Any]:
        """One of the view's lists, in the order of the seats rather than from the viewer."""
        values, first = list(self.view[key]), -self.seat % self.players
        return values[first:] + values[:first]

    def seat_at(self, places: int) -> int:
        return (self.seat + places) % self.players

    def titles(self, names: list[str]) -> list[str]:
        return [self.game.words.title(name) for name in names]

    def holding(self, seat: int) -> str:
        """A seat's hand size, and the cards known to be in it."""
        size, known = self.by_seat("hand_sizes")[seat], self.by_seat("known_hands")[seat]
        cards = plural(size, "card")
        if not known or seat == self.seat:
            return cards
        unknown = [f"{size - len(known)} unknown"] * (size > len(known))
        return f"{cards}: {', '.join(counted_titles(self.titles(known)) + unknown)}"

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
        return (self.game.tabletop or Tabletop)(self)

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
