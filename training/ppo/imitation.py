"""The warm start: before PPO, the policy learns to copy a teacher that plays in every seat."""

from collections.abc import Iterator

import numpy as np
import torch

from twelve.agents.base import Agent, consult
from twelve.envs.batch import Batch
from twelve.training.ppo.policy import TwelvePolicy

_BATCH_SIZE = 512  # Each of this many games gives one decision to each gradient step.
_LEARNING_RATE = 3e-3
_ENT_COEF = 0.3  # High, so that the policy still explores when PPO begins.


def imitate(
    policy: TwelvePolicy, teacher: Agent, done: int, total: int, seed: int
) -> Iterator[int]:
    """Train the policy by behavior cloning, on fresh decisions at each step.

    Args:
        policy: The policy, whose weights are changed in place.
        teacher: Any agent.
        done: The number of decisions that were imitated before a run was resumed.
        total: The number of decisions at which to stop.
        seed: The run's seed.

    Yields:
        The number of decisions imitated so far, after each gradient step.
    """
    setup = policy.setup.for_self_play
    rng = np.random.default_rng([seed, done])
    games = Batch(setup.game.name, _BATCH_SIZE, int(rng.integers(2**63)), **setup.rule_options)
    step = games.reset()
    optimizer = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    while done < total:
        noise = rng.integers(2**64, size=_BATCH_SIZE, dtype=np.uint64)
        actions = consult(teacher, games, with_figures=False, noise=noise).actions
        _, log_prob, entropy = policy.evaluate_actions(
            torch.tensor(step.observation, device=policy.device),
            torch.tensor(actions, device=policy.device),
            torch.tensor(step.action_mask, device=policy.device),
        )
        loss = (-log_prob - _ENT_COEF * entropy).mean()
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        step = games.step(actions)
        done += _BATCH_SIZE
        yield done
