"""A seat's chance of winning, estimated from its observation by a small network.

It is the chance when champions play every seat from here on. Players who tie on points share a win,
so strictly it is the expected win reward. `benchmarks/fit_win_chance.py` rebuilds the weights.
"""

import functools
from pathlib import Path

import numpy as np

from twelve.agents.neural.backend import NUMPY
from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.storage import Arrays, read_arrays
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

NETWORK = EntityNetwork(width=96)  # Its value is the log odds of winning, before calibration.
_BLOCK_ROWS = 256  # The layers of a larger block do not fit in the processor's cache.
_MAX_LEAD = 20  # In points.
_INPUT_PER_POINT = 0.125


def weights_file(game: str) -> Path:
    """Return where the package keeps a game's weights."""
    return Path(__file__).with_name(f"{game}.safetensors")


def calibration_name(players: int) -> str:
    """Return the name of the weight that holds the slope and the offset for a player count."""
    return f"calibration_{players}"


def has_win_chances(game: str) -> bool:
    """Return whether the game has a network. Both of the package's own games do."""
    return weights_file(game).exists()


@functools.cache
def _weights(game: str) -> Arrays:
    if not has_win_chances(game):
        raise TwelveError(f"{game} has no network that estimates the chance of winning")
    return read_arrays(weights_file(game))


def opponents_points(setup: Setup) -> list[int]:
    """Return the positions of the opponents' points in an observation of a game with points."""
    layout = setup.game.layout.slices(setup.players)
    return [layout[f"opponent_{seat}.points"].start for seat in range(1, setup.players)]


def network_inputs(setup: Setup, observations: Array) -> Array:
    """Return the observations with all points replaced by leads, on which a result depends.

    Each opponent's points become its lead over the seat, and the seat's own become the largest of
    those. From the raw points, the network does not learn to tell who is ahead late in a game.
    """
    if not setup.game.has_scores:
        return observations
    own = setup.game.layout.slices(setup.players)["points"]
    opponents = opponents_points(setup)
    leads = (observations[:, opponents] - observations[:, own]) / setup.scales[own]
    # The network takes a square root of each input, which makes this linear again.
    encoded = (_INPUT_PER_POINT * (leads.clip(-_MAX_LEAD, _MAX_LEAD) + _MAX_LEAD)) ** 2
    inputs = observations.copy()
    inputs[:, opponents] = encoded
    inputs[:, own] = encoded.max(axis=1, keepdims=True)
    return inputs


def estimated_chances(setup: Setup, observations: Array) -> Array:
    """Return the chance of winning for each float32 observation of an unfinished game."""
    weights = _weights(setup.game.name)
    inputs = network_inputs(setup, observations)
    log_odds = np.empty(len(observations))
    for start in range(0, len(observations), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        log_odds[block] = NETWORK.values(setup, weights, inputs[block], NUMPY)
    slope, offset = weights[calibration_name(setup.players)]
    chances: Array = NUMPY.sigmoid(slope * log_odds + offset)
    return chances


def win_chances(setup: Setup, games: Array, seats: Array) -> Array:
    """Return the chance that `seats[i]` wins `games[i]`, from what that seat knows.

    In a game that is over, this is the seat's result, and a forfeit counts as 0.
    """
    if not len(games):
        return np.empty(0)
    rows = np.arange(len(games))
    chances: Array = single.outcomes(games).wins[rows, seats].clip(min=0)
    playing = np.flatnonzero(games["status"] == Status.PLAYING)
    observations, _ = observe_rows(setup, games, playing, seats[playing])
    chances[playing] = estimated_chances(setup, observations)
    return chances


def untrained_options_notice(setup: Setup) -> str | None:
    """Return a sentence for results if the network was not trained with the setup's options."""
    names = [name for name in setup.changes if name != "players"]
    if not names:
        return None
    return (
        "Win chances and costs may be far off, since their network was trained only with the "
        f"default value of {' and '.join(names)}."
    )
