"""Training the belief, which predicts what each opponent holds from one seat's observation.

A secret is one thing that an opponent may hold. In the game Labors it is a kind of card. In the
game Brothers it is one of twelve brothers, whom a player backs by holding a hidden Favorite card.
Examples come from the games that a learner is playing. The true state gives an example its label,
and is never among its features. `agents/neural/belief.py` uses the trained weights.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from twelve.agents import hooks
from twelve.agents.neural import belief
from twelve.agents.roster import secrets_of
from twelve.envs.core import engine
from twelve.envs.core.state import State, Status, left_of
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.training.models.embedding import EmbeddingModel

_LEARNING_RATE = 0.02
_MIN_LEARNING_RATE_SHARE = 0.05
_BATCH_SIZE = 2048
_MAX_BATCHES = 8  # In one call of `learn_from`.


class Examples(NamedTuple):
    """An entry for each pair of an opponent and a secret about which the seat is uncertain.

    Attributes:
        features: The category index of each categorical feature.
        uniform: The probability that the opponent holds a copy, if the unseen ones were dealt at
            random. The model learns a correction to this.
        held: How many of the unseen copies the opponent truly holds.
        copies: How many unseen copies there are.
    """

    features: Array
    uniform: Array
    held: Array
    copies: Array


@kernel
def _fill_examples(games: Array, sight: Array, examples: Examples) -> None:
    """Fill arrays of shape (games, opponents, secrets). `sight` is a buffer for an observation."""
    for row in range(len(games)):
        game: State = games[row]
        if game.status != Status.PLAYING:
            continue
        engine.see(game, game.seat, sight[0])
        for opponent in range(game.players - 1):
            features = examples.features[row, opponent]
            uniform = examples.uniform[row, opponent]
            hooks.describe_secrets(sight[0], game, opponent, features, uniform)
            holder = left_of(game, game.seat, opponent + 1)
            for secret in range(len(uniform)):
                held, copies = hooks.share_held(game, game.seat, holder, secret)
                examples.held[row, opponent, secret] = held
                examples.copies[row, opponent, secret] = copies


def examples_in(setup: Setup, games: Array) -> Examples:
    """Return the examples for the seat to move in each of the game records."""
    secrets = secrets_of(setup.game.name)
    shape = (len(games), setup.players - 1, secrets.number)
    cases = np.zeros((*shape, len(secrets.features.cases)), np.int32)
    uniform = np.zeros(shape)
    held, copies = np.zeros((2, *shape), np.float32)
    # The game's code fills in records with named fields, which share their memory with `cases`.
    records = np.frombuffer(cases, secrets.features.dtype).reshape(shape)
    _fill_examples(games, setup.new_sight(), Examples(records, uniform, held, copies))
    is_uncertain = (uniform > 0) & (uniform < 1)
    columns = (cases, uniform.astype(np.float32), held, copies)
    return Examples(*(column[is_uncertain] for column in columns))


class BeliefModel(EmbeddingModel):
    """A model that corrects the log odds that hold if the unseen cards are dealt at random."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(belief.NAME, secrets_of(setup.game.name).features, belief.WIDTH)
        self._setup = setup

    def learn_from(self, games: Array, remaining: float) -> float:
        """Take a few gradient steps on the current positions of some games.

        Args:
            games: The game records, which hold the true states.
            remaining: The share of the run that remains. The learning rate falls with it.

        Returns:
            The mean log loss for one unseen copy, or NaN if nothing was uncertain.
        """
        examples = examples_in(self._setup, games)
        if not len(examples.features):
            return np.nan
        learning_rate = _LEARNING_RATE * max(remaining, _MIN_LEARNING_RATE_SHARE)
        batches = torch.split(torch.randperm(len(examples.features)), _BATCH_SIZE)
        losses = []
        for batch in batches[:_MAX_BATCHES]:
            cases = examples.features[batch.numpy()]
            uniform = torch.from_numpy(examples.uniform)[batch]
            held = torch.from_numpy(examples.held)[batch]
            copies = torch.from_numpy(examples.copies)[batch]
            logits = uniform.logit() + self(cases)
            total_loss = binary_cross_entropy_with_logits(
                logits, target=held / copies, weight=copies, reduction="sum"
            )
            losses.append(self.improve(cases, total_loss / copies.sum(), learning_rate))
        return float(np.mean(losses))
