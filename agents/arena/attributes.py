"""Exposes an env's options as attributes, through which Gymnasium and SB3 read and change them."""

import copy

from twelve.agents.arena.seating import Opponents, Seating
from twelve.envs.aec import EVERYTHING
from twelve.envs.options import Setup
from twelve.envs.render.narration import seat_names
from twelve.support.errors import TwelveError, unknown


def _copied(opponents: Opponents) -> Opponents:
    """Copy a dict or list, so that editing it in place cannot seem to change the opponents."""
    return copy.copy(opponents) if isinstance(opponents, dict | list) else opponents


class OptionAttributes:
    """A base class of the Gymnasium env and the `VecEnv`, so that no assignment is ignored.

    Assigning `opponents`, `viewer` or `render_mode` takes effect. Assigning one of the game's
    options, such as `players`, raises a `TwelveError`.

    The game's options are also readable attributes. If they were not, Gymnasium's
    `set_wrapper_attr` would silently set them on a wrapper, where nothing reads them, and no error
    would be raised.
    """

    setup: Setup
    seating: Seating  # The opponents in the games that have yet to start.
    viewer: str | None  # Whose view is rendered: a seat's name, "all", or None for the learner's.
    render_modes: tuple[str, ...]

    @property
    def opponents(self) -> Opponents:
        """The opponents as they were given. New ones take their seats in each env's next game."""
        return _copied(self._opponents)

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        self.seating = Seating(self.setup, opponents)
        self._opponents = _copied(opponents)

    def _fixed_options(self) -> dict[str, object]:
        """Return the options that cannot change once the env is made."""
        setup: Setup | None = vars(self).get("setup")  # There is none while a copy is being made.
        return {} if setup is None else {"game": setup.game.name, **setup.options}

    def __getattr__(self, name: str) -> object:
        options = self._fixed_options()
        return options[name] if name in options else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            self._check_assignment(name, value)
        super().__setattr__(name, value)

    def _check_assignment(self, name: str, value: object) -> None:
        """Raise a `TwelveError` if the attribute is fixed or the value is invalid."""
        is_already_set = name in ("setup", "num_envs") and name in vars(self)
        if is_already_set or name in self._fixed_options():
            raise TwelveError(f"{name} is fixed once an env is made; make another to change it")
        if name == "render_mode" and value not in (None, *self.render_modes):
            raise unknown(name, value, self.render_modes)
        if name == "viewer":
            viewers = [*seat_names(self.setup.players), EVERYTHING]
            if value not in (None, *viewers):
                raise unknown(name, value, viewers)
