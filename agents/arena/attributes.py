"""Options as attributes, which is how Gymnasium and SB3 read and change a running env."""

import copy

from twelve.agents.arena.seating import Opponents, Seating
from twelve.envs.aec import EVERYTHING
from twelve.envs.options import Setup
from twelve.envs.render.narration import seat_names
from twelve.support.errors import TwelveError, unknown


def _detached(opponents: Opponents) -> Opponents:
    """An edit in place would read back and change nothing."""
    return copy.copy(opponents) if isinstance(opponents, dict | list) else opponents


class OptionAttributes:
    """Every option can be read. Assigning one takes effect or is refused.

    The game's options must be readable for that, too: `set_wrapper_attr` reaches only an env that
    has the attribute, and otherwise leaves the value on a wrapper, where nothing reads it.
    """

    setup: Setup
    seating: Seating  # of the games to come
    viewer: str | None  # whose view is rendered: an agent, "all", or by default the learner
    render_modes: tuple[str, ...]

    @property
    def opponents(self) -> Opponents:
        """Games in progress keep theirs when this is assigned."""
        return _detached(self._opponents)

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        self.seating = Seating(self.setup, opponents)
        self._opponents = _detached(opponents)

    def _fixed_options(self) -> dict[str, object]:
        setup: Setup | None = vars(self).get("setup")  # there is none while a copy is being made
        return {} if setup is None else {"game": setup.game.name, **setup.options}

    def __getattr__(self, name: str) -> object:
        options = self._fixed_options()
        return options[name] if name in options else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            self._check_assignment(name, value)
        super().__setattr__(name, value)

    def _check_assignment(self, name: str, value: object) -> None:
        if name in self._fixed_options() or (name in ("setup", "num_envs") and name in vars(self)):
            raise TwelveError(f"{name} is fixed once an env is made; make another to change it")
        if name == "render_mode" and value not in (None, *self.render_modes):
            raise unknown(name, value, self.render_modes)
        if name == "viewer":
            viewers = [*seat_names(self.setup.players), EVERYTHING]
            if value not in (None, *viewers):
                raise unknown(name, value, viewers)
