"""The lookahead agent, a trained policy that plays out the rest of its own turn before it moves.

`expectimax.py` rates each legal action: it plays the turn to its end in the engine, and a learned
value judges the position there. A rating is the number of points that the seat expects to gain on
its opponents. This module turns ratings into a policy, and stores and loads it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.neural import belief
from twelve.agents.neural.policy import MAX_WIDTH, MIN_WIDTH, NeuralAgent, Policy, PolicyOutput
from twelve.agents.neural.scorer_network import ScorerNetwork
from twelve.agents.neural.storage import (
    check_weights,
    read_description,
    read_weights,
    reporting_damage,
    under_prefix,
    write_policy,
)
from twelve.agents.roster import lookahead_of
from twelve.agents.search.expectimax import rate_actions, standings, workspace
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.embeddings import LANES
from twelve.envs.observing import sights_in
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, whole_number

KIND = "lookahead"  # What policy.json has under the key `network`.
VALUE_NAME = "value"  # What the names of the value's weights start with.
PRIOR_PREFIX = "prior/"
MAX_SHARPNESS = 1e6


class LookaheadAgent(Policy):
    """A policy whose logit for an action is `sharpness` times its rating, plus the prior's logit.

    Its value for a decision is the rating of the action with the largest logit.

    Args:
        name: What results call it.
        trained_on: The game, player count and options that it was trained with.
        weights: Those of the value network, of the belief network (which guesses the opponents'
            cards) and, optionally, of a prior. The prior is a policy network of the kind `scorer`,
            and the names of its weights start with `PRIOR_PREFIX`.
        sharpness: How many logits one point of rating is worth.
        deterministic: Whether it takes the action with the largest logit instead of sampling.
    """

    usual_simulations = 120

    def __init__(
        self,
        name: str,
        trained_on: Setup,
        weights: Mapping[str, Array],
        sharpness: float,
        deterministic: bool = False,
    ) -> None:
        super().__init__(name, trained_on, weights, deterministic)
        self.sharpness = float(sharpness)
        self.width = len(weights[f"{VALUE_NAME}_bias"])
        self.prior: NeuralAgent | None = None
        if prior_weights := under_prefix(PRIOR_PREFIX, weights):
            network = ScorerNetwork(width=len(prior_weights["trunk"]))
            self.prior = NeuralAgent(name, trained_on, network, prior_weights)

    def _settings(self) -> tuple[Any, ...]:
        return self.deterministic, self.sharpness

    def ratings(self, setup: Setup, observations: Array, action_masks: Array) -> Array:
        """Return the ratings in points, in the shape of `action_masks`, with -inf if illegal."""
        ratings = np.full(action_masks.shape, -np.inf)
        rate_actions(
            setup.blank,
            sights_in(setup, observations),
            action_masks,
            lookahead_of(setup.game.name).features.network(VALUE_NAME, self.weights),
            belief.network_of(setup, self.weights),
            workspace(setup),
            ratings,
        )
        return ratings

    def forward(self, setup: Setup, observations: Array, action_masks: Array) -> PolicyOutput:
        ratings = self.ratings(setup, observations, action_masks)
        rows, actions = map(np.ascontiguousarray, action_masks.nonzero())
        # Subtract the best rating first, so that float32 keeps the differences that matter.
        gaps = ratings[rows, actions] - ratings.max(axis=1)[rows]
        logits = np.full(action_masks.shape, -np.inf, np.float32)
        logits[rows, actions] = self.sharpness * gaps
        if self.prior is not None:
            logits[rows, actions] += self.prior.forward(setup, observations, action_masks).logits
        values = ratings[np.arange(len(action_masks)), logits.argmax(axis=1)]
        return PolicyOutput(rows, actions, logits[rows, actions], values)

    def worths(self, setup: Setup, games: Array, seat: int) -> Array:
        scores = single.outcomes(games).scores
        # The seat's score less the mean of its opponents' scores.
        leads = (scores[:, seat] * setup.players - scores.sum(axis=1)) / (setup.players - 1)
        has_ended = games["status"] == Status.TERMINATED
        win_points = np.where(has_ended, standings(setup, games)[:, seat], 0)
        points: Array = leads + win_points + self._values(setup, games)
        return lookahead_of(setup.game.name).point_worth * points

    def save(self, folder: Path, **facts: Any) -> None:
        description = {"network": KIND, "width": self.width, "sharpness": self.sharpness}
        if self.prior is not None:
            description["prior_width"] = self.prior.network.config_keys()["width"]
        write_policy(folder, self.trained_on, self.weights, description | facts)

    @classmethod
    def load(cls, folder: Path, name: str, deterministic: bool = False) -> "LookaheadAgent":
        """Load what `save` wrote into `folder`, as an agent called `name`."""
        description, setup = read_description(folder, name)
        with reporting_damage(folder):
            width = whole_number("width", description["width"], LANES, MAX_WIDTH)
            sharpness = description["sharpness"]
            if width % LANES or not 0 < sharpness <= MAX_SHARPNESS:
                raise TwelveError(f"the policy in {folder} has an impossible width or sharpness")
        shapes = lookahead_of(setup.game.name).features.shapes(VALUE_NAME, width)
        shapes |= belief.shapes(setup)
        if "prior_width" in description:
            prior_width = description["prior_width"]
            prior = ScorerNetwork(whole_number("prior_width", prior_width, MIN_WIDTH, MAX_WIDTH))
            shapes |= {PRIOR_PREFIX + key: shape for key, shape in prior.shapes(setup).items()}
        weights = read_weights(folder)
        check_weights(weights, shapes, folder)
        return cls(name, setup, weights, sharpness, deterministic)


def neural_agent_in(agent: object) -> NeuralAgent | None:
    """Return the part of an agent that PPO can train further: itself, its prior, or None."""
    if isinstance(agent, LookaheadAgent):
        return agent.prior
    return agent if isinstance(agent, NeuralAgent) else None
