"""A learned belief: the chance that each opponent holds each secret, from one seat's sight.

The secrets are the unseen copies of each kind of card in Labors, and the Favorites in Brothers. A
network reads the features, and its number is added to the log odds of a uniform deal.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import Network, read, start_afresh, weight_names
from twelve.agents.roster import secrets_of
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Rules
from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.observing import sights_in
from twelve.envs.options import Setup

NAME, WIDTH = "belief", 16
_SUREST = 20.0  # in log odds


class Beliefs(NamedTuple):
    """Arrays by decision, opponent from the left, and secret."""

    chances: Array
    priors: Array  # the odds over those of a uniform deal


def shapes(setup: Setup) -> dict[str, tuple[int, ...]]:
    return secrets_of(setup.game.name).features.shapes(NAME, WIDTH)


def part_of(weights: Mapping[str, Array]) -> dict[str, Array]:
    """The belief among a policy's weights. It is empty if the policy has none."""
    return {name: weights[name] for name in weight_names(NAME) if name in weights}


def network_of(setup: Setup, weights: Mapping[str, Array]) -> Network:
    return secrets_of(setup.game.name).features.network(NAME, weights)


@compiled
def _bounded(log_odds: float) -> float:
    """Never NaN, since lookahead indexes by what it believes."""
    return log_odds if abs(log_odds) < _SUREST else _SUREST if log_odds > 0 else -_SUREST


@compiled
def believe(sight: Sight, rules: Rules, network: Network, chances: Array, priors: Array) -> None:
    start_afresh(network)
    for opponent in range(rules.players - 1):
        for secret in range(chances.shape[1]):
            chance = hooks.describe_secret(sight, rules, opponent, secret, network.features[0])
            prior = np.exp(_bounded(read(network))) if 0 < chance < 1 else 1.0
            priors[opponent, secret] = prior
            chances[opponent, secret] = chance * prior / (chance * prior + 1 - chance)


@kernel
def _believe_all(blank: Array, sights: Array, network: Network, out: Beliefs) -> None:
    for row in range(len(sights)):
        believe(sights[row], blank[0], network, out.chances[row], out.priors[row])


def beliefs(setup: Setup, weights: Mapping[str, Array], observations: Array) -> Beliefs:
    shape = len(observations), setup.players - 1, secrets_of(setup.game.name).number
    found = Beliefs(np.empty(shape), np.empty(shape))
    _believe_all(setup.blank, sights_in(setup, observations), network_of(setup, weights), found)
    return found
