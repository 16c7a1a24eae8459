"""A warm start: learn to copy a scripted, search or neural teacher at every seat."""

from collections.abc import Iterator

import numpy as np
import torch

from twelve.agents.base import Agent, consult
from twelve.envs.batch import Batch
from twelve.training.ppo.policy import TwelvePolicy

_GAMES = 512
_LEARNING_RATE = 3e-3
_ENTROPY = 0.3  # leaves PPO something to explore


def imitate(
    policy: TwelvePolicy, teacher: Agent, done: int, total: int, seed: int
) -> Iterator[int]:
    """Learn from one batch of fresh decisions at a time, yielding how many have been seen."""
    setup, random = policy.setup, np.random.default_rng([seed, done])
    games = Batch(setup.game.name, _GAMES, int(random.integers(2**63)), **setup.rule_options)
    step = games.reset()
    optimizer = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    while done < total:
        noise = random.integers(2**64, size=_GAMES, dtype=np.uint64)
        actions = consult(teacher, games, with_figures=False, noise=noise).actions
        example = (step.observation, actions, step.action_mask)
        _, log_probs, entropy = policy.evaluate_actions(
            *(torch.tensor(x, device=policy.device) for x in example)
        )
        optimizer.zero_grad()
        (-log_probs - _ENTROPY * entropy).mean().backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        step = games.step(actions)
        done += _GAMES
        yield done
