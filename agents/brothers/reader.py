"""The reader, a small network that guesses one seat's Favorites from public play alone.

A seat's Favorites are the hidden brothers that it backs, and the seat that is read is called the
prey. For each brother, the reader takes how often the prey and the others have attacked and saved
him. It compares him with the other brothers, as in Deep Sets (Zaheer et al., 2017), and adds the
result to the log odds that a uniformly random deal would give.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from twelve.agents.brothers.belief_features import chance_dealt
from twelve.agents.neural.backend import NUMPY, Backend, Tensor
from twelve.agents.neural.network import bias_shapes
from twelve.agents.neural.storage import Arrays, Shapes
from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.sight import BrothersSight
from twelve.envs.brothers.state import FAVORITE_BITS, BrothersState
from twelve.envs.core import engine
from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.options import Setup

WIDTH = 32
# The bit offset of each brother's count in a game record's packed `favorites`.
TALLY_SHIFTS = FAVORITE_BITS * np.arange(BROTHER_COUNT)
_FEATURE_COUNT = 10
_PRIOR = 0  # The feature that holds the log odds after a uniform deal.
_MIN_PROBABILITY = 1e-3  # Keeps those log odds finite.


@dataclass(frozen=True)
class Examples:
    """Moments of games, for fitting a reader or testing it.

    Attributes:
        features: The reader's inputs, of shape (brothers, moments, features).
        is_held: Whether the prey holds each brother, of shape (brothers, moments).
    """

    features: Array
    is_held: Array

    def __len__(self) -> int:
        return int(self.is_held.shape[1])

    @classmethod
    def of(cls, setup: Setup, games: Array, rows: Array) -> "Examples":
        """Return an example for each of `games[rows]`, whose prey is the focal seat."""
        prey = games["focal_seat"][rows].astype(np.int64)
        features = features_of(setup, games, rows, (prey + 1) % setup.players, prey)
        copies_held = games["favorites"][rows, prey] >> TALLY_SHIFTS[:, None]
        return cls(features, copies_held % 2**FAVORITE_BITS > 0)

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        """Return the moments of all the parts, in order."""
        features = np.concatenate([part.features for part in parts], axis=1)
        is_held = np.concatenate([part.is_held for part in parts], axis=1)
        return cls(features, is_held)

    def take(self, moments: Array | slice) -> "Examples":
        """Return some of the moments."""
        return Examples(self.features[:, moments], self.is_held[:, moments])


@compiled
def _uniform_log_odds(sight: BrothersSight, favorite_count: int, brother: int) -> float:
    """Return the log odds that a seat holds a brother, given only the abandoned Favorites."""
    hidden_cards = BROTHER_COUNT * FAVORITE_COPIES
    for other in range(BROTHER_COUNT):
        hidden_cards -= int(sight.abandoned[other])
    hidden_copies = FAVORITE_COPIES - int(sight.abandoned[brother])
    probability = chance_dealt(hidden_cards, hidden_copies, favorite_count)
    probability = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
    return float(np.log(probability / (1 - probability)))


@kernel
def _write_features(
    games: Array, rows: Array, seats: Array, prey: Array, sights: Array, features: Array
) -> None:
    sight: BrothersSight = sights[0]
    for moment in range(len(rows)):
        game: BrothersState = games[rows[moment]]
        players = int(game.players)
        engine.see(game, seats[moment], sight)
        prey_index = (prey[moment] - seats[moment]) % players - 1
        deeds = sight.opponents[prey_index]
        # After an attack by the seat on its right, the prey is the first who may play a Save.
        from_right = sight.opponents[prey_index - 1].attacks if prey_index else sight.attacks
        for brother in range(BROTHER_COUNT):
            attacks_by_others = int(sight.attacks[brother])
            saves_by_others = int(sight.saves[brother])
            for index in range(players - 1):
                if index != prey_index:
                    attacks_by_others += int(sight.opponents[index].attacks[brother])
                    saves_by_others += int(sight.opponents[index].saves[brother])
            row = features[brother, moment]
            row[_PRIOR] = _uniform_log_odds(sight, int(game.favorite_count), brother)
            row[1] = sight.dead[brother]
            row[2] = sight.abandoned[brother]
            row[3] = deeds.attacks[brother] > 0
            row[4] = deeds.saves[brother] > 0
            # The square roots keep the counts of a long game small.
            row[5] = np.sqrt(np.float32(deeds.attacks[brother]))
            row[6] = np.sqrt(np.float32(deeds.saves[brother]))
            row[7] = np.sqrt(np.float32(attacks_by_others))
            row[8] = np.sqrt(np.float32(saves_by_others))
            row[9] = np.sqrt(np.float32(from_right[brother]))


def features_of(setup: Setup, games: Array, rows: Array, seats: Array, prey: Array) -> Array:
    """Return the reader's inputs, as in `Examples`.

    Args:
        setup: The game, with its player count and options.
        games: An array of game records, each of which is one game's true state.
        rows: The indices of the games to read.
        seats: The seat that reads, for each of `rows`. Only the public part of its observation is
            used.
        prey: The seat that is read, which must be another one.
    """
    features = np.empty((BROTHER_COUNT, len(rows), _FEATURE_COUNT), np.float32)
    _write_features(games, rows, seats, prey, setup.new_sight(), features)
    return features


def shapes(width: int = WIDTH) -> Shapes:
    """Return the shape of each of a reader's weights."""
    layers: Shapes = {"input": (_FEATURE_COUNT, width), "hidden": (width, width)}
    layers["logit"] = (width, 1)
    return layers | {"context": (2 * width, width)} | bias_shapes(layers)


def unfitted() -> Arrays:
    """Return the weights of a reader that reads nothing, and so assumes a uniform deal."""
    return {name: np.zeros(shape, np.float32) for name, shape in shapes().items()}


def log_odds(weights: Mapping[str, Tensor], features: Tensor, backend: Backend = NUMPY) -> Tensor:
    """Return the log odds that the prey holds each brother, of shape (brothers, moments)."""
    moments = features.shape[1]
    rows = features.reshape(BROTHER_COUNT * moments, -1)
    embeddings = backend.relu(backend.linear(weights, "input", rows))
    by_brother = embeddings.reshape(BROTHER_COUNT, moments, -1)
    pooled = backend.concatenate([by_brother.mean(0), backend.max(by_brother)], 1)
    hidden = backend.linear(weights, "hidden", embeddings).reshape(by_brother.shape)
    hidden = backend.relu(hidden + pooled @ weights["context"])
    logits = backend.linear(weights, "logit", hidden.reshape(len(rows), -1))
    return features[:, :, _PRIOR] + logits.reshape(BROTHER_COUNT, moments)


def probabilities(weights: Arrays, features: Array) -> Array:
    """Return the probability that the prey holds each brother, of shape (brothers, moments)."""
    chances: Array = NUMPY.sigmoid(log_odds(weights, features))
    return chances
