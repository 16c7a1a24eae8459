"""Lookahead as a trained policy, alone or added to a scorer's logits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.features.categorical import LANES
from twelve.agents.neural import belief
from twelve.agents.neural.network import Architecture
from twelve.agents.neural.policy import MAX_WIDTH, NeuralAgent, Policy, PolicyOutput
from twelve.agents.neural.storage import (
    check_weights,
    read_description,
    read_weights,
    reading,
    write_policy,
)
from twelve.agents.roster import lookahead_of
from twelve.agents.search.expectimax import rate_actions, standings, workspace
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import sights_in
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, whole_number

KIND = "lookahead"  # as policy.json names its network
VALUE, PRIOR = "value", "prior/"  # how the names of its weights start
MAX_SHARPNESS = 1e6


class LookaheadAgent(Policy):
    """An action's logit is `sharpness` times its rating, plus the prior's logit if there is one.

    Its value is the best action's rating: the points that it expects to gain on its rivals.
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
        self.sharpness, self.width = float(sharpness), len(weights[f"{VALUE}_bias"])
        self.prior: NeuralAgent | None = None
        if own := {k.removeprefix(PRIOR): v for k, v in weights.items() if k.startswith(PRIOR)}:
            architecture = Architecture("scorer", len(own["trunk"]))
            self.prior = NeuralAgent(name, trained_on, architecture, own)

    def _settings(self) -> tuple[Any, ...]:
        return self.deterministic, self.sharpness

    def ratings(self, setup: Setup, observations: Array, masks: Array) -> Array:
        """In points, by decision and action, with -inf for an illegal action."""
        ratings = np.full(masks.shape, -np.inf)
        value = lookahead_of(setup.game.name).features.network(VALUE, self.weights)
        networks = value, belief.network_of(setup, self.weights)
        sights = sights_in(setup, observations)
        rate_actions(setup.blank, sights, masks, *networks, workspace(setup), ratings)
        return ratings

    def forward(self, setup: Setup, observations: Array, masks: Array) -> PolicyOutput:
        ratings = self.ratings(setup, observations, masks)
        rows, actions = map(np.ascontiguousarray, masks.nonzero())
        logits = np.full(masks.shape, -np.inf, np.float32)
        # From the best rating down, so that float32 keeps the differences that matter.
        gaps = ratings[rows, actions] - ratings.max(axis=1)[rows]
        logits[rows, actions] = self.sharpness * gaps
        if self.prior is not None:
            logits[rows, actions] += self.prior.forward(setup, observations, masks).logits
        values = ratings[np.arange(len(masks)), logits.argmax(axis=1)]
        return PolicyOutput(rows, actions, logits[rows, actions], values)

    def worths(self, setup: Setup, games: Array, seat: int) -> Array:
        scores = single.outcomes(games).scores
        leads = (scores[:, seat] * setup.players - scores.sum(axis=1)) / (setup.players - 1)
        results = np.where(
            games["status"] == Status.TERMINATED, standings(setup, games)[:, seat], 0
        )
        points: Array = leads + results + self._values(setup, games)
        return lookahead_of(setup.game.name).point_worth * points

    def save(self, folder: Path, **facts: Any) -> None:
        own = {"network": KIND, "width": self.width, "sharpness": self.sharpness}
        prior = {"prior_width": self.prior.architecture.width} if self.prior else {}
        write_policy(folder, self.trained_on, self.weights, own | prior | facts)

    @classmethod
    def load(cls, folder: Path, name: str, deterministic: bool = False) -> "LookaheadAgent":
        description, setup = read_description(folder, name)
        with reading(folder):
            width = whole_number("width", description["width"], LANES, MAX_WIDTH)
            if width % LANES or not 0 < (sharpness := description["sharpness"]) <= MAX_SHARPNESS:
                raise TwelveError(f"the policy in {folder} has an impossible width or sharpness")
        shapes = lookahead_of(setup.game.name).features.shapes(VALUE, width) | belief.shapes(setup)
        if "prior_width" in description:
            width = whole_number("prior_width", description["prior_width"], 4, MAX_WIDTH)
            shapes |= {PRIOR + k: v for k, v in Architecture("scorer", width).shapes(setup).items()}
        check_weights(weights := read_weights(folder), shapes, folder)
        return cls(name, setup, weights, sharpness, deterministic)


def network_in(agent: object) -> NeuralAgent | None:
    """What PPO can go on from: a network itself, or a lookahead agent's prior."""
    if isinstance(agent, LookaheadAgent):
        return agent.prior
    return agent if isinstance(agent, NeuralAgent) else None
