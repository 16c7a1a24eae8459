"""What each game supplies for its agents. Only `rate` is needed for scripted play."""

from collections.abc import Sequence

from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array, per_game
from twelve.envs.jit.fields import Record

RANDOM, GREEDY = 0, 1  # every game's first two styles


@per_game
def rate(sight: Sight, players: int, style: int, action: int, uniform: float) -> float:
    """How much a style likes a legal action. `uniform` is drawn once for the whole choice."""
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
def make_plausible(world: State, seat: int, priors: Array) -> None:
    """For search: bend a uniformly dealt world toward what the others' public play suggests.

    `priors` are a learned belief's, by opponent and secret. `ismcts` gives an empty array.
    """


@per_game
def describe_secret(
    sight: Sight, rules: Rules, opponent: int, secret: int, features: Record
) -> float:
    """For the belief: describe whether an opponent may hold a secret, such as a kind of card.

    Returns the chance of it after a uniform deal. One of 0 or 1 is final, and needs no features.
    """
    raise NotImplementedError


@per_game
def share_held(game: State, seat: int, holder: int, secret: int) -> tuple[int, int]:
    """For learning the belief: how many of how many unplaced copies `holder` truly has."""
    raise NotImplementedError


@per_game
def resample_from_sight(world: State, sight: Sight) -> None:
    """For lookahead: finish a world whose cards are in place, so that seat 0 has this sight."""


@per_game
def describe_ending(sight: Sight, before: Sight, rules: Rules, features: Record) -> None:
    """For lookahead: describe the end of a turn whose last decision was made at `before`.

    What the turn has shown of other piles than the deck must be left out. It may be resampled.
    """
