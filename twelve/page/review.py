"""Which of a game's moves a reviewer holds to be mistakes. A near-tie is none."""

from collections.abc import Mapping

import numpy as np

from twelve.agents.base import Agent, BuiltIn, consult
from twelve.envs.aec import TwelveEnv
from twelve.envs.core.chance import derived_seeds
from twelve.page.opinions import Opinion, legal_actions
from twelve.page.recorded import Recorded
from twelve.support.process import one_blas_thread

# The champions sample their moves, and almost never pass these limits themselves.
LEAST_COST = 0.25  # points
LEAST_ODDS = 100  # of the reviewer's favorite against the move that was made
SECOND_THOUGHTS = 16  # for a reviewer that gives no figures, and may break ties by chance


def mistakes_in(
    replay: Recorded, reviewer: Agent, opinions: Mapping[int, Opinion]
) -> dict[int, float | None]:
    """The cost by decision, the highest first. Where none is known they keep the game's order."""
    found: dict[int, float | None] = {}
    for index, (env, action) in enumerate(replay.steps()):
        if action is None or index not in opinions or action == opinions[index].action:
            continue
        _, odds, _, costs = opinions[index]
        taken = legal_actions(env).tolist().index(action)
        if costs is not None:
            if costs[taken] >= LEAST_COST:
                found[index] = costs[taken]
        elif odds is not None:
            if odds[taken] * LEAST_ODDS < max(odds):
                found[index] = None
        elif not _might_choose(reviewer, env, action):
            found[index] = None
    return dict(sorted(found.items(), key=lambda pair: -(pair[1] or 0)))


def _might_choose(reviewer: Agent, env: TwelveEnv, action: int) -> bool:
    """A user's agent is not asked again, since it may remember that, or pay for each answer."""
    if not isinstance(reviewer, BuiltIn):
        return False
    noises = derived_seeds(np.uint64(env.games["turn"][0]), np.arange(SECOND_THOUGHTS))
    with one_blas_thread():
        return any(
            consult(reviewer, env, False, noise).actions == action for noise in noises[:, None]
        )
