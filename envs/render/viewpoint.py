"""Wraps a view, the dict of what one seat knows, with helpers for describing it."""

from typing import Any

from twelve.envs.core.state import Sees
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import view_of
from twelve.envs.options import Setup
from twelve.envs.render.narration import counted_titles, plural, seat_names


class Viewpoint:
    """What one seat knows at one moment of a game. Text and pictures are made from this alone.

    A view identifies each seat by how far it is to the viewer's left, so a list with an entry for
    each seat starts with the viewer. `by_seat` and `seat_at` convert to seat numbers, which start
    with `player_0`.

    Args:
        setup: The game with its player count and options.
        games: An array whose first record holds the game's true state.
        viewer: The seat that looks on. With None, the view is that of the seat to move, but shows
            every seat's hidden cards.
    """

    def __init__(self, setup: Setup, games: Array, viewer: int | None) -> None:
        self.game = setup.game
        self.players = setup.players
        self.rules = setup.rules  # the value of each option
        self.shows_all = viewer is None
        self.seat = int(games["seat"][0]) if viewer is None else viewer
        self.is_blind = viewer is not None and games["sees"][0, viewer] == Sees.BLIND
        self.view = view_of(setup, games, self.seat, self.shows_all)
        self.names = seat_names(setup.players)

    def by_seat(self, key: str) -> list[Any]:
        """Return one of the view's lists by seat, rotated so that it starts with `player_0`."""
        values = list(self.view[key])
        places_to_seat_zero = (-self.seat) % self.players
        return values[places_to_seat_zero:] + values[:places_to_seat_zero]

    def seat_at(self, places: int) -> int:
        """Return the seat that is `places` to the viewer's left."""
        return (self.seat + places) % self.players

    def titles(self, names: list[str]) -> list[str]:
        """Return how a person reads each name, such as "Black Sea" for `black_sea`."""
        return [self.game.words.title(name) for name in names]

    def hand_in_words(self, seat: int) -> str:
        """Describe a seat's hand, as in "3 cards: Bow x2, 1 unknown".

        The viewer's own hand gets only its size, since its cards are listed elsewhere.
        """
        hand_size = self.by_seat("hand_sizes")[seat]
        known_cards = self.by_seat("known_hands")[seat]
        if not known_cards or seat == self.seat:
            return plural(hand_size, "card")
        contents = counted_titles(self.titles(known_cards))
        if hand_size > len(known_cards):
            contents.append(f"{hand_size - len(known_cards)} unknown")
        return f"{plural(hand_size, 'card')}: {', '.join(contents)}"
