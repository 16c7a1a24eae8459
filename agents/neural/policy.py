"""Trained policies as agents.

`Policy` is the base of every agent that gives a logit for each legal action and a value for each
decision. `NeuralAgent` is the policy that gets them from a `Network`. A game record, below, is the
NumPy record of one game's true state; a policy sees only the observation that is made from it.
"""

import operator
import threading
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from twelve.agents.asking import AgentFailure
from twelve.agents.base import BuiltIn
from twelve.agents.identity import digest
from twelve.agents.neural import belief
from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.inputs import AnyInputs
from twelve.agents.neural.kinds import BUILT_IN_NETWORKS
from twelve.agents.neural.network import Network, Outputs
from twelve.agents.neural.scorer_network import ScorerNetwork
from twelve.agents.neural.scoring import Scorer, choose_all, gumbel
from twelve.agents.neural.storage import (
    check_weights,
    read_description,
    read_weights,
    reporting_damage,
    write_policy,
)
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown, whole_number

MIN_WIDTH = 4
MAX_WIDTH = 4096


@kernel
def _pick(
    logits: Array, rows: Array, actions: Array, noise: Array, samples: bool, chosen: Array
) -> None:
    """Write each decision's action with the largest logit, after Gumbel noise if it `samples`."""
    best_logit = 0.0
    for index in range(len(logits)):
        row = rows[index]
        logit = float(logits[index])
        if samples:
            logit += gumbel(noise[row], actions[index])
        if index == 0 or row != rows[index - 1] or logit > best_logit:
            chosen[row] = actions[index]
            best_logit = logit


class PolicyOutput(NamedTuple):
    """A policy's logits and values for n decisions that have m legal actions in all.

    Attributes:
        rows: The decision that each legal action belongs to, in ascending order, of shape (m,).
        actions: Each legal action's index among all of the game's actions, of shape (m,).
        logits: Each legal action's logit, of shape (m,).
        values: Each decision's value, of shape (n,).
        beliefs: The probability that each opponent holds each Favorite (in Brothers) or each kind
            of card (in Labors), of shape (n, players - 1, kinds). It is None if the network has no
            such output.
    """

    rows: Array
    actions: Array
    logits: Array
    values: Array
    beliefs: Array | None = None

    def pick(self, noise: Array, samples: bool) -> Array:
        """Return an action for each decision.

        Args:
            noise: A random uint64 for each decision.
            samples: Whether to sample from the softmax, or else take the largest logit.
        """
        chosen = np.empty(len(self.values), np.int64)
        _pick(self.logits, self.rows, self.actions, noise, samples, chosen)
        return chosen

    def table(self, action_count: int) -> Array:
        """Return the logits as (n, action_count), with -inf if illegal and 0 for a row's best."""
        logits = np.full((len(self.values), action_count), -np.inf)
        logits[self.rows, self.actions] = self.logits
        logits -= logits.max(axis=1, keepdims=True)
        return logits


class Policy(BuiltIn):
    """A trained agent.

    Args:
        name: What results call it.
        trained_on: The game, player count and options that it was trained with.
        weights: Its weights by name.
        deterministic: Whether it takes the action with the largest logit instead of sampling.
    """

    # The prefix of `identity()`, the text by which stored results tell whether an agent has
    # changed. A champion has its version here, such as "champion-v2/".
    edition = ""
    # The budget for one decision when search is added with `search=true`.
    usual_simulations = 400

    def __init__(
        self, name: str, trained_on: Setup, weights: Mapping[str, Array], deterministic: bool
    ) -> None:
        super().__init__(name, trained_on.game.name)
        self.trained_on = trained_on
        self.weights = dict(weights)
        self.deterministic = deterministic

    @abstractmethod
    def forward(self, setup: Setup, observations: Array, action_masks: Array) -> PolicyOutput:
        """Return the logits and values for a batch of decisions."""

    @abstractmethod
    def worths(self, setup: Setup, games: Array, seat: int) -> Array:
        """Return how well `seat` stands in each game record, on a scale where a win is 1.

        Search calls this on games that are over or in which `seat` is to move. A value counts only
        the rewards to come, whereas this also counts what the seat has gained so far.
        """

    @abstractmethod
    def save(self, folder: Path, **facts: Any) -> None:
        """Write the policy into `folder`. `facts`, such as `steps`, are added to policy.json."""

    def _values(self, setup: Setup, games: Array) -> Array:
        """Return the value for the seat to move in each game record, or 0 if the game is over."""
        values = np.zeros(len(games))
        rows = np.flatnonzero(games["status"] == Status.PLAYING)
        if len(rows):
            observations, action_masks = observe_rows(setup, games, rows)
            values[rows] = self.checked(setup, observations, action_masks).values
        return values

    @property
    def learned_belief(self) -> dict[str, Array]:
        """The weights of its separate network that guesses the opponents' secrets, if it has one.

        A belief head is part of the policy network, and does not count.
        """
        return belief.part_of(self.weights)

    def _settings(self) -> tuple[Any, ...]:
        """Return everything but the weights that changes its play, for its identity."""
        return (self.deterministic,)

    def identity(self) -> str:
        return self.edition + digest(dict(sorted(self.weights.items())), *self._settings())

    def checked(self, setup: Setup, observations: Array, action_masks: Array) -> PolicyOutput:
        """Call `forward`, and raise `AgentFailure` if a logit is NaN or infinite."""
        output = self.forward(setup, observations, action_masks)
        is_finite = np.isfinite(output.logits)
        if not is_finite.all():
            raise AgentFailure(output.rows[is_finite.argmin()], "its network gives NaN or infinity")
        return output

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        observations, action_masks = observe_rows(setup, games, rows)
        output = self.checked(setup, observations, action_masks)
        return output.pick(noise, samples=not self.deterministic)

    def explain(self, setup: Setup, games: Array, rows: Array) -> tuple[Array | None, ...]:
        observations, action_masks = observe_rows(setup, games, rows)
        output = self.checked(setup, observations, action_masks)
        probabilities = np.exp(output.table(setup.action_count))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        beliefs = output.beliefs
        # `game.secrets` names the hidden cards other than hands, so it is empty in Labors. There
        # the learned belief is not reported, because it gives the chance that an opponent holds one
        # particular copy of a card, whereas callers expect the chance of holding any copy.
        if self.learned_belief and setup.game.secrets:
            beliefs = belief.beliefs(setup, self.weights, observations).chances
        return probabilities, output.values, beliefs


class _ScorerCache(threading.local):
    """Each agent's latest `Scorer`, with the objects that it was made from.

    A scorer holds buffers, so it is kept apart from the agent, which threads share and copy.
    """

    def __init__(self) -> None:
        self.by_agent: WeakKeyDictionary[Policy, tuple[list[Any], Scorer | None]]
        self.by_agent = WeakKeyDictionary()


_scorers = _ScorerCache()


class NeuralAgent(Policy):
    """A policy that answers a batch of decisions with one forward pass of its `network`."""

    shaping = 1.0  # The weight of the dense reward in the rewards that its value predicts.

    def __init__(
        self,
        name: str,
        trained_on: Setup,
        network: Network,
        weights: Mapping[str, Array],
        deterministic: bool = False,
    ) -> None:
        super().__init__(name, trained_on, weights, deterministic)
        self.network = network

    def check(self, setup: Setup) -> None:
        super().check(setup)
        if setup.players != self.trained_on.players and not self.network.plays_any_player_count:
            raise TwelveError(
                f"agent {self.name!r} is a {self.network.kind} network for "
                f"{self.trained_on.players} players, not {setup.players}"
            )

    def _outputs(self, setup: Setup, inputs: AnyInputs) -> Outputs:
        return self.network.play(setup, self.weights, inputs)

    def forward(self, setup: Setup, observations: Array, action_masks: Array) -> PolicyOutput:
        inputs = self.network.inputs(setup, observations, action_masks, self.learned_belief)
        outputs = self._outputs(setup, inputs)
        beliefs = outputs.auxiliary.get("beliefs")
        return PolicyOutput(inputs.rows, inputs.actions, outputs.logits, outputs.values, beliefs)

    def scorer(self, setup: Setup) -> Scorer | None:
        """Return what compiled code needs to choose as this agent does, or None if it cannot."""
        # A subclass may choose differently.
        if type(self) is not NeuralAgent or not isinstance(self.network, ScorerNetwork):
            return None
        sources = [setup, self.network, self.deterministic, *self.weights.values()]
        old_sources, scorer = _scorers.by_agent.get(self, ([], None))
        is_same = len(sources) == len(old_sources) and all(map(operator.is_, sources, old_sources))
        # A scorer copies weights of any other layout, and a copy would miss changes in place.
        is_shared = all(weight.flags.carray for weight in self.weights.values())
        if not (is_same and is_shared):
            scorer = self.network.scorer(setup, self.weights, samples=not self.deterministic)
            _scorers.by_agent[self] = sources, scorer
        return scorer

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        if scorer := self.scorer(setup):
            actions = np.empty(len(rows), np.int64)
            if choose_all(games, rows, setup.new_sight(), scorer, noise, actions):
                return actions
        # This also raises the error for a logit that compiled code found to be NaN or infinite.
        return super().decide(setup, games, rows, noise)

    def worths(self, setup: Setup, games: Array, seat: int) -> Array:
        earned = single.earnings(games, np.full(len(games), seat), self.shaping)
        return np.add(earned, self._values(setup, games))

    def save(self, folder: Path, **facts: Any) -> None:
        keys = self.network.config_keys()
        description = {"network": keys.pop("kind"), **keys}
        if self.learned_belief:
            description["belief"] = True
        write_policy(folder, self.trained_on, self.weights, description | facts)

    @classmethod
    def load(cls, folder: Path, name: str, deterministic: bool = False) -> "NeuralAgent":
        """Load the built-in network that `save` wrote into `folder`, as an agent called `name`."""
        description, setup = read_description(folder, name)
        with reporting_damage(folder):
            kind = description["network"]
            if not isinstance(kind, str) or kind not in BUILT_IN_NETWORKS:
                raise unknown("network", kind, [*BUILT_IN_NETWORKS, "lookahead"])
            width = whole_number("width", description["width"], MIN_WIDTH, MAX_WIDTH)
        network = BUILT_IN_NETWORKS[kind](width)
        if description.get("belief") and isinstance(network, EntityNetwork):
            network = EntityNetwork(width, has_belief_head=True)
        weights = read_weights(folder)
        shapes = network.shapes(setup)
        if description.get("belief") and network.takes_belief(setup):
            shapes |= belief.shapes(setup)
        check_weights(weights, shapes, folder)
        return cls(name, setup, network, weights, deterministic)
