"""`hunter`, an opponent in Brothers that wants one seat, its prey, to lose.

A seat wins if the last brother alive is one of its hidden Favorites. The hunter ignores its own.
Its reader (see reader.py) guesses the prey's, and the hunter then plays as `champion-v1` would if
its Favorites were the living brothers whom the prey is least likely to hold. It thus plays for the
end of the game, and does not merely block. Several hunters read the same public play, so they back
the same brothers.
"""

from pathlib import Path

import numpy as np

from twelve.agents import champions
from twelve.agents.base import BuiltIn
from twelve.agents.brothers import reader
from twelve.agents.identity import digest
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays, read_arrays
from twelve.envs.brothers.cards import FAVORITE_COPIES
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup

NAME = "hunter"
READER_FILE = Path(__file__).with_name("reader.safetensors")
_MAX_BACKED = 4
# Brothers with equal features must tie, but a matrix product may round equal rows differently.
_DECIMALS = 3


class Hunter(BuiltIn):
    """Hunts the focal seat, which is that of the learner, the first agent or the person.

    In a game without one, the prey is `player_0`. A hunter in that seat hunts the seat on its left.

    Args:
        name: What results call the agent.
        weights: Its reader's weights. By default they are those that come with the package.
        is_fixed: Whether its reader stays as it is when a training run plays against it.
    """

    game = "brothers"

    def __init__(self, name: str, weights: Arrays | None = None, is_fixed: bool = False) -> None:
        super().__init__(name)
        self.weights = read_arrays(READER_FILE) if weights is None else weights
        self.is_fixed = is_fixed
        folder = champions.folder_of("champion-v1", Setup("brothers"))
        self._policy = NeuralAgent.load(folder, name)

    def identity(self) -> str:
        return digest(NAME, dict(sorted(self.weights.items())), self.is_fixed)

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        seats = games["seat"][rows].astype(np.int64)
        prey = games["focal_seat"][rows].astype(np.int64)
        prey = np.where(prey == seats, (seats + 1) % setup.players, prey)
        features = reader.features_of(setup, games, rows, seats, prey)
        suspicion = reader.log_odds(self.weights, features).T.round(_DECIMALS)

        # Back the least suspected half of the living brothers.
        is_dead = games["dead"][rows] > 0
        suspicion[is_dead] = np.inf
        ranks = suspicion.argsort(axis=1, kind="stable").argsort(axis=1)
        backed_count = np.minimum((~is_dead).sum(axis=1) // 2, _MAX_BACKED)
        pretended = with_favorites(setup, games, rows, ranks < backed_count[:, None])
        return self._policy.decide(setup, pretended, np.arange(len(rows)), noise)


def with_favorites(setup: Setup, games: Array, rows: Array, is_held: Array) -> Array:
    """Return copies of `games[rows]` in which the seat to move has other Favorites.

    The copies keep their legal actions, and are meant only to be observed.

    Args:
        setup: The game, with its player count and options.
        games: An array of game records, each of which is one game's true state.
        rows: The indices of the games to copy.
        is_held: Which brothers the seat is to hold in each copy, of shape (rows, brothers).
    """
    copies = setup.copy_of(games, rows)
    tallies = (is_held << reader.TALLY_SHIFTS).sum(axis=1)
    copies["favorites"][np.arange(len(rows)), copies["seat"]] = tallies
    # A brother cannot be held while all of his cards are abandoned.
    copies["abandoned"] = np.minimum(copies["abandoned"], FAVORITE_COPIES - is_held)
    return copies
