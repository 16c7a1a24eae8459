"""Learning a belief from play. The truth is the lesson's answer, and never among its clues."""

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
from twelve.training.models.embedding import TraitModel

_LEARNING_RATE, _BATCH_SIZE, _BATCHES = 0.02, 2048, 8


class Lessons(NamedTuple):
    """An entry for each open question: does this opponent hold that secret?"""

    clues: Array
    uniform: Array  # the chance after a uniform deal
    held: Array
    copies: Array


@kernel
def _gather(games: Array, sight: Array, secrets: int, lessons: Lessons) -> int:
    count = 0
    for row in range(len(games)):
        game: State = games[row]
        engine.see(game, game.seat, sight[0])
        for opponent in range(game.players - 1 if game.status == Status.PLAYING else 0):
            holder = left_of(game, game.seat, opponent + 1)
            for secret in range(secrets):
                chance = hooks.list_clues(sight[0], game, opponent, secret, lessons.clues[count])
                held, copies = hooks.share_held(game, game.seat, holder, secret)
                lessons.uniform[count] = chance
                lessons.held[count], lessons.copies[count] = held, copies
                count += 0 < chance < 1
    return count


def lessons_in(setup: Setup, games: Array) -> Lessons:
    """From the point of view of each game's seat to move."""
    secrets = secrets_of(setup.game.name)
    most = len(games) * (setup.players - 1) * secrets.number
    clues, numbers = np.zeros((most, len(secrets.clues.cases)), np.int32), np.zeros((3, most), "f4")
    lessons = Lessons(np.frombuffer(clues, secrets.clues.dtype), *numbers)
    count = _gather(games, setup.new_sight(), secrets.number, lessons)
    return Lessons(clues[:count], *numbers[:, :count])


class BeliefModel(TraitModel):
    def __init__(self, setup: Setup) -> None:
        super().__init__(belief.NAME, secrets_of(setup.game.name).clues, belief.WIDTH)
        self._setup = setup

    def learn_from(self, games: Array, remaining: float) -> float:
        """Returns the log loss for a copy. The steps shrink with the run's `remaining` share."""
        clues, *numbers = lessons_in(self._setup, games)
        if not len(clues):
            return np.nan
        losses, rate = [], _LEARNING_RATE * max(remaining, 0.05)
        for batch in torch.split(torch.randperm(len(clues)), _BATCH_SIZE)[:_BATCHES]:
            uniform, held, copies = (torch.from_numpy(each)[batch] for each in numbers)
            cases = clues[batch.numpy()]
            logits = uniform.logit() + self(cases)
            total = binary_cross_entropy_with_logits(logits, held / copies, copies, reduction="sum")
            losses.append(self.improve(cases, total / copies.sum(), rate))
        return float(np.mean(losses))
