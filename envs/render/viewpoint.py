"""A view, with the help that a game needs to put it into words and onto a tabletop."""

from typing import Any

from twelve.envs.jit.compiled import Array
from twelve.envs.observing import view_of
from twelve.envs.options import Setup
from twelve.envs.render.narration import counted_titles, plural, seat_names


class Viewpoint:
    """`viewer` is a seat, or None to show everything."""

    def __init__(self, setup: Setup, games: Array, viewer: int | None) -> None:
        self.game, self.players = setup.game, setup.players
        self.rules = setup.rules  # the value of each option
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
