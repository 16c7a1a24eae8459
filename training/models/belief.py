"""Learning a belief from play. The truth is the example's answer, and never among its features."""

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

_LEARNING_RATE, _BATCH_SIZE, _BATCHES = 0.02, 2048, 8


class Examples(NamedTuple):
    """An entry for each open question: does this opponent hold that secret?"""

    features: Array
    uniform: Array  # the chance after a uniform deal
    held: Array
    copies: Array


@kernel
def _gather(games: Array, sight: Array, secrets: int, examples: Examples) -> int:
    count = 0
    for row in range(len(games)):
        game: State = games[row]
        engine.see(game, game.seat, sight[0])
        for opponent in range(game.players - 1 if game.status == Status.PLAYING else 0):
            holder = left_of(game, game.seat, opponent + 1)
            for secret in range(secrets):
                chance = hooks.describe_secret(
                    sight[0], game, opponent, secret, examples.features[count]
                )
                held, copies = hooks.share_held(game, game.seat, holder, secret)
                examples.uniform[count] = chance
                examples.held[count], examples.copies[count] = held, copies
                count += 0 < chance < 1
    return count


def examples_in(setup: Setup, games: Array) -> Examples:
    """From the point of view of each game's seat to move."""
    secrets = secrets_of(setup.game.name)
    most = len(games) * (setup.players - 1) * secrets.number
    features, numbers = (
        np.zeros((most, len(secrets.features.cases)), np.int32),
        np.zeros((3, most), "f4"),
    )
    examples = Examples(np.frombuffer(features, secrets.features.dtype), *numbers)
    count = _gather(games, setup.new_sight(), secrets.number, examples)
    return Examples(features[:count], *numbers[:, :count])


class BeliefModel(EmbeddingModel):
    def __init__(self, setup: Setup) -> None:
        super().__init__(belief.NAME, secrets_of(setup.game.name).features, belief.WIDTH)
        self._setup = setup

    def learn_from(self, games: Array, remaining: float) -> float:
        """Returns the log loss for a copy. The steps shrink with the run's `remaining` share."""
        features, *numbers = examples_in(self._setup, games)
        if not len(features):
            return np.nan
        losses, rate = [], _LEARNING_RATE * max(remaining, 0.05)
        for batch in torch.split(torch.randperm(len(features)), _BATCH_SIZE)[:_BATCHES]:
            uniform, held, copies = (torch.from_numpy(each)[batch] for each in numbers)
            cases = features[batch.numpy()]
            logits = uniform.logit() + self(cases)
            total = binary_cross_entropy_with_logits(logits, held / copies, copies, reduction="sum")
            losses.append(self.improve(cases, total / copies.sum(), rate))
        return float(np.mean(losses))
