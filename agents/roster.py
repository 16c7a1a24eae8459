"""The registry of what each game offers the built-in agents: strategies, features and settings.

A game's `Roster` holds the data, and `twelve.agents.hooks` declares the code that goes with it. A
style is one scripted strategy. The belief is a network that guesses the opponents' hidden cards.
`ismcts` is the tree-search agent, and `GuidedSearch` adds search to a trained policy.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from twelve.agents.features.categorical import CategoricalSet
from twelve.agents.features.numeric import FeatureSet
from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError


class Features(NamedTuple):
    """The inputs of the scorer, the network that rates each action. `hooks.describe` writes them.

    Attributes:
        summary: The features of a decision as a whole.
        action: The features of one legal action.
        scratch: Room for intermediate results, since compiled code cannot allocate memory.
        groups: A group number for each action. The actions of a group share one learned bias.
        takes_belief: Whether the features can use a learned belief about the opponents. It is then
            passed in the fields `is_learned` and `chances` of `scratch`.
    """

    summary: FeatureSet
    action: FeatureSet
    scratch: FeatureSet
    groups: Array
    takes_belief: bool = False


class Search(NamedTuple):
    """A game's settings for the agents that search.

    Attributes:
        simulations: The default budget of `ismcts` for one decision. Choose it so that a decision
            takes 10 to 20 ms.
        turns: The default length of a simulation in `ismcts`, in rounds of one turn for each seat.
        typical_gain: The typical difference in win rate between two plausible actions.
            `GuidedSearch` discounts a measured difference whose standard error is large compared
            with this.
    """

    simulations: int
    turns: int
    typical_gain: float = 0.002


class Secrets(NamedTuple):
    """What the belief network predicts: which secrets, such as cards, each opponent holds.

    Attributes:
        number: How many different secrets an opponent may hold.
        features: The network's inputs, which `hooks.describe_secrets` writes.
    """

    number: int
    features: CategoricalSet


class Lookahead(NamedTuple):
    """The settings for rating an action by simulating the rest of the turn, in a game with points.

    Attributes:
        features: The value network's inputs, which `hooks.describe_ending` writes.
        win_points: The difference between winning and losing, in points.
        point_worth: What one point is worth, as a fraction of a win.
        max_depth: An upper limit on the choices and chance events that follow each other in a turn.
        die_sides: The number of sides of the game's die.
        first_discard: The action that discards card kind 0. The other kinds follow it in order.
    """

    features: CategoricalSet
    win_points: float
    point_worth: float
    max_depth: int
    die_sides: int
    first_discard: int


class Habit(NamedTuple):
    """A kind of move that a player may or may not make when it has the opportunity.

    Attributes:
        actions: The indices of the k actions that can be such a move.
        applies: Given n sights, which are observations as records of bytes, it returns whether each
            of those actions is such a move there. The result broadcasts to the shape (n, k). If it
            is None, they always are.
    """

    actions: Sequence[int]
    applies: Callable[[Array], Array] | None = None


class Roster(NamedTuple):
    """All that one game offers the built-in agents. A part that it does not support is None.

    Attributes:
        styles: An enum of its scripted ways of playing, which starts with `hooks.RANDOM` and
            `hooks.GREEDY`.
        features: The inputs of the scorer network.
        search: The settings for search.
        secrets: The outputs and inputs of the belief network.
        lookahead: The settings for lookahead, and the inputs of its value network.
        habits: The kinds of move that `analysis.habits` counts, by name.

    Example:
        >>> ROSTERS["my_game"] = Roster(Style, search=Search(simulations=50, turns=2))
    """

    styles: type[IntEnum]
    features: Features | None = None
    search: Search | None = None
    secrets: Secrets | None = None
    lookahead: Lookahead | None = None
    habits: Mapping[str, Habit] = {}

    @property
    def names(self) -> list[str]:
        """The names of the scripted agents, such as "greedy", in the order of their styles."""
        return [style.name.lower() for style in self.styles]


# The keys are the games' names. Each game's folder under agents/ adds its entry when imported.
ROSTERS: dict[str, Roster] = {}


def features_of(game: str) -> Features:
    """Return the names and the layout of the scorer network's inputs.

    Args:
        game: The game's name, such as "labors".

    Returns:
        The game's `Features`. Their `summary` and `action` each have a `size`, a `layout` and
        `meanings`.

    Raises:
        TwelveError: If the game declares no features.

    Example:
        >>> features_of("brothers").action.layout["is_favorite"]
        slice(0, 1, None)
    """
    features = ROSTERS[game].features
    if features is None:
        raise TwelveError(
            f"{game} has no features for the scorer network; set network.kind to flat or entities"
        )
    return features


def search_of(game: str) -> Search:
    """Return a game's settings for search, or raise `TwelveError` if it has none."""
    search = ROSTERS[game].search
    if search is None:
        raise TwelveError(f"{game} has no search settings; use an agent that does not search")
    return search


def secrets_of(game: str) -> Secrets:
    """Return what a game's belief network predicts, or raise `TwelveError` if it has none."""
    secrets = ROSTERS[game].secrets
    if secrets is None:
        raise TwelveError(f"{game} has no features from which to learn a belief")
    return secrets


def lookahead_of(game: str) -> Lookahead:
    """Return a game's settings for lookahead, or raise `TwelveError` if it has none."""
    lookahead = ROSTERS[game].lookahead
    if lookahead is None:
        raise TwelveError(f"{game} has no lookahead; train it with the learner ppo")
    return lookahead
