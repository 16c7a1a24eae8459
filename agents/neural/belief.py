"""A learned belief: the probability that each opponent holds each secret, given one observation.

In the game Labors, the secrets are the unseen copies of each kind of card. In the game Brothers,
they are the Favorites, which are the brothers whom a seat secretly backs. For each opponent and
secret, a small network reads categorical features of the observation. Its output is added to the
log odds that a uniformly random deal of the hidden cards would give.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import CategoricalNetwork, read, start_afresh, weight_names
from twelve.agents.roster import secrets_of
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Rules
from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.observing import sights_in
from twelve.envs.options import Setup

NAME = "belief"  # What the names of its weights start with.
WIDTH = 16
_MAX_LOG_ODDS = 20.0


class Beliefs(NamedTuple):
    """Arrays of shape (decisions, opponents, secrets), with the opponents from the seat's left.

    Attributes:
        chances: The probability that the opponent holds the secret.
        priors: The learned odds divided by the odds after a uniform deal. Search weights its
            samples of the hidden cards by them.
    """

    chances: Array
    priors: Array


def shapes(setup: Setup) -> dict[str, tuple[int, ...]]:
    """Return the shape of each of the belief's weights."""
    return secrets_of(setup.game.name).features.shapes(NAME, WIDTH)


def part_of(weights: Mapping[str, Array]) -> dict[str, Array]:
    """Return the belief's weights among a policy's. The result is empty if it has no belief."""
    return {name: weights[name] for name in weight_names(NAME) if name in weights}


def network_of(setup: Setup, weights: Mapping[str, Array]) -> CategoricalNetwork:
    """Return the belief among a policy's weights, in the form that `believe` takes."""
    secrets = secrets_of(setup.game.name)
    return secrets.features.network(NAME, weights, records=secrets.number)


@compiled
def _clipped(log_odds: float) -> float:
    """Clip the log odds, NaN included, since a search computes array indices from the belief."""
    if abs(log_odds) < _MAX_LOG_ODDS:
        return log_odds
    return _MAX_LOG_ODDS if log_odds > 0 else -_MAX_LOG_ODDS


@compiled
def believe(
    sight: Sight, rules: Rules, network: CategoricalNetwork, chances: Array, priors: Array
) -> None:
    """Fill one decision's `chances` and `priors`, which are as in `Beliefs`.

    `sight` is the seat's observation as a record of bytes, and `rules` holds the game's options.
    """
    start_afresh(network)
    for opponent in range(rules.players - 1):
        hooks.describe_secrets(sight, rules, opponent, network.features, chances[opponent])
        for secret in range(chances.shape[1]):
            # A probability of 0 or 1 is a known fact, which the network is not asked about.
            is_unknown = 0 < chances[opponent, secret] < 1
            priors[opponent, secret] = _clipped(read(network, secret)) if is_unknown else 0.0

    # So far `priors` holds log odds. In a loop of their own, the exponentials overlap in time.
    for opponent in range(rules.players - 1):
        for secret in range(chances.shape[1]):
            uniform = chances[opponent, secret]
            prior = np.exp(priors[opponent, secret])
            priors[opponent, secret] = prior
            chances[opponent, secret] = uniform * prior / (uniform * prior + 1 - uniform)


@kernel
def _believe_all(rules: Array, sights: Array, network: CategoricalNetwork, out: Beliefs) -> None:
    for row in range(len(sights)):
        believe(sights[row], rules[0], network, out.chances[row], out.priors[row])


def beliefs(setup: Setup, weights: Mapping[str, Array], observations: Array) -> Beliefs:
    """Return the beliefs for a batch of observations. `weights` must include a belief's."""
    return beliefs_from_sights(setup, weights, sights_in(setup, observations))


def beliefs_from_sights(setup: Setup, weights: Mapping[str, Array], sights: Array) -> Beliefs:
    """Return the beliefs for observations that are given as records of bytes."""
    shape = (len(sights), setup.players - 1, secrets_of(setup.game.name).number)
    result = Beliefs(np.empty(shape), np.empty(shape))
    _believe_all(setup.blank, sights, network_of(setup, weights), result)
    return result
