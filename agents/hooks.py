"""What each game supplies for its agents. Only `rate` is needed for scripted play."""

from collections.abc import Sequence

from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array, per_game
from twelve.envs.jit.fields import Record

RANDOM, GREEDY = 0, 1  # every game's first two styles


@per_game
def rate(sight: Sight, players: int, style: int, action: int, whim: float) -> float:
    """How much a style likes a legal action. `whim` is one uniform number for the whole choice."""
    raise NotImplementedError


@per_game
def describe(
    sight: Sight,
    rules: Rules,
    actions: Array,
    summary: Record,
    features: Sequence[Record],
    scratch: Record,
) -> None:
    """For the scoring network: sum up the position, and describe each legal action.

    The last three are the records that the game's `Features` declares, and start as zeros.
    """


@per_game
def outlook(world: State, seat: int) -> float:
    """For search: an estimate of the seat's win reward in an unfinished game."""
    raise NotImplementedError


@per_game
def make_plausible(world: State, seat: int) -> None:
    """For search: bend a uniformly dealt world toward what the others' public play suggests."""
