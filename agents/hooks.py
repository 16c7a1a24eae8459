"""What each game supplies for its agents. Only `rate` is needed for scripted play."""

from twelve.envs.core.sight import Sight
from twelve.envs.core.state import State
from twelve.envs.jit.compiled import Array, per_game

RANDOM, GREEDY = 0, 1  # every game's first two styles


@per_game
def rate(sight: Sight, players: int, style: int, action: int, whim: float) -> float:
    """How much a style likes a legal action. `whim` is one uniform number for the whole choice."""
    raise NotImplementedError


@per_game
def describe(sight: Sight, players: int, actions: Array, summary: Array, features: Array) -> None:
    """For the scoring network: sum up the position, and fill a row for each legal action.

    Both start as zeros. `features` has one more row, which is scratch space.
    """


@per_game
def outlook(world: State, seat: int) -> float:
    """For search: an estimate of the seat's win reward in an unfinished game."""
    raise NotImplementedError


@per_game
def make_plausible(world: State, seat: int) -> None:
    """For search: bend a uniformly dealt world toward what the others' public play suggests."""
