"""Shows one moment of a game as text or as a picture.

Both are made only from a view, the dict of what one seat knows, so they cannot leak a secret.
"""

import io

import numpy as np

from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render import canvas
from twelve.envs.render.narration import joined
from twelve.envs.render.picture import lay_out
from twelve.envs.render.tabletop import Tabletop
from twelve.envs.render.viewpoint import Viewpoint

LOG_LINES = 4  # how many of the log's last lines a scene shows


class Scene(Viewpoint):
    """One moment of a game as one seat sees it, which is what `env.scene()` returns.

    `str(scene)` is the scene as text, and a notebook displays it as a picture.

    Args:
        setup: The game with its player count and options.
        games: An array whose first record holds the game's true state.
        viewer: The seat that looks on, or None to show every seat's hidden cards.
        log: The sentences that the viewer has seen. The last few are shown.

    Example:
        >>> env = twelve.env("labors")
        >>> env.reset(seed=0)
        >>> env.scene("player_0").pixels().shape
        (672, 960, 3)
    """

    def __init__(self, setup: Setup, games: Array, viewer: int | None, log: list[str]) -> None:
        super().__init__(setup, games, viewer)
        self.log = log[-LOG_LINES:]

    @property
    def heading(self) -> str:
        """A line that says which turn it is, who has it, and whose view this is."""
        whose_view = "everything shown" if self.shows_all else f"as {self.names[self.seat]} sees it"
        if self.is_blind:
            whose_view += ", blind"
        turn_seat = self.seat_at(self.view["turn_seat"])
        return f"Turn {self.view['turn']}, {self.names[turn_seat]}'s ({whose_view})"

    def table(self) -> str:
        """Return the state of play as text, without the log."""
        hand = joined(self.titles(self.view["hand"]), "empty")
        lines = [
            f"{self.game.title}. {self.heading}",
            *self.game.words.table(self),
            self._piles_line(),
            f"Hand of {self.names[self.seat]}: {hand}",
        ]
        if self.view["offer"]:
            lines.append(f"On offer: {joined(self.titles(self.view['offer']))}")
        return "\n".join(lines)

    def _piles_line(self) -> str:
        view = self.view
        deck = f"Deck {view['deck_size']}"
        if view["known_deck"]:
            deck += f" (from the top: {', '.join(self.titles(view['known_deck']))})"
        discard = f"Discard pile {len(view['discard'])}"
        if view["discard"]:
            discard += f", top {self.game.words.title(view['discard'][-1])}"
        return f"{deck}. {discard}."

    def __str__(self) -> str:
        return "\n".join([self.table(), *(f"  | {line}" for line in self.log)])

    def tabletop(self) -> Tabletop:
        """Return the scene as groups of labeled boxes, which the picture and the web page draw."""
        tabletop_class: type[Tabletop] = self.game.tabletop or Tabletop
        return tabletop_class(self)

    def shapes(self) -> list[canvas.Box | canvas.Label]:
        """Return the boxes and labels that make up the picture."""
        tabletop = self.tabletop()
        return lay_out(self.game.title, self.heading, tabletop.news(), tabletop.zones(), self.log)

    def pixels(self) -> Array:
        """Draw the scene.

        Returns:
            An RGB image, as a `uint8` array of shape (672, 960, 3).
        """
        return np.array(canvas.image(self.shapes()))

    def png(self) -> bytes:
        """Draw the scene as a PNG image.

        Returns:
            The contents of a PNG file.
        """
        file = io.BytesIO()
        canvas.image(self.shapes()).save(file, "png")
        return file.getvalue()

    _repr_png_ = png  # Jupyter calls this to display the scene.
