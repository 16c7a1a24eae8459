"""Each game's scripted styles, network features and search settings."""

from enum import IntEnum
from typing import NamedTuple

from twelve.agents.features.categorical import CategoricalSet
from twelve.agents.features.numeric import FeatureSet
from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError


class Features(NamedTuple):
    """What `hooks.describe` writes."""

    summary: FeatureSet
    action: FeatureSet
    scratch: FeatureSet  # compiled code cannot allocate
    groups: Array  # by action: those in one group share a learned bias
    takes_belief: bool = False  # in the fields `is_learned` and `chances` of `scratch`


class Search(NamedTuple):
    """The defaults of `ismcts`, and what search on a learned policy should expect."""

    simulations: int  # enough for 10 to 20 ms a decision
    turns: int  # of every seat, in one simulation
    usual_gain: float = 0.002  # in wins, of the better of two plausible actions


class Secrets(NamedTuple):
    """What the belief is about, and what `hooks.describe_secret` writes."""

    number: int  # for each opponent
    features: CategoricalSet


class Lookahead(NamedTuple):
    """What looking ahead to the end of a turn needs to know of a game with points."""

    features: CategoricalSet  # what `hooks.describe_ending` writes
    win_points: float  # between winning and losing
    point_worth: float  # of a win
    most_nodes: int  # choices and chance events in one turn
    die_sides: int
    first_discard: int  # the action that discards the first kind of card


class Roster(NamedTuple):
    """A game's folder under agents/ adds its own to `ROSTERS`."""

    styles: type[IntEnum]
    features: Features | None = None
    search: Search | None = None
    secrets: Secrets | None = None
    lookahead: Lookahead | None = None

    @property
    def names(self) -> list[str]:
        return [style.name.lower() for style in self.styles]


ROSTERS: dict[str, Roster] = {}


def features_of(game: str) -> Features:
    if (features := ROSTERS[game].features) is None:
        raise TwelveError(f"{game} has no features for the scoring network; use the flat one")
    return features


def search_of(game: str) -> Search:
    if (search := ROSTERS[game].search) is None:
        raise TwelveError(f"{game} has no search")
    return search


def secrets_of(game: str) -> Secrets:
    if (secrets := ROSTERS[game].secrets) is None:
        raise TwelveError(f"{game} has no features from which to learn a belief")
    return secrets


def lookahead_of(game: str) -> Lookahead:
    if (lookahead := ROSTERS[game].lookahead) is None:
        raise TwelveError(f"{game} has no lookahead; train it with the learner ppo")
    return lookahead
