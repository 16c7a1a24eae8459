"""Has an agent, the reviewer, go over a recorded game and list the moves that it finds mistaken.

A move that the reviewer likes almost as much as its own choice is not listed. A decision's step is
the number of actions that came before it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twelve.agents.base import Agent, BuiltIn, consult
from twelve.agents.notes import Counts
from twelve.envs.aec import TwelveEnv
from twelve.envs.core.chance import derived_seeds
from twelve.page.opinions import Onlooker, Opinion, legal_actions
from twelve.page.players import HUMAN
from twelve.page.recorded import Recorded
from twelve.support.process import one_blas_thread

# The thresholds from which a move counts as a mistake. The package's trained agents sample their
# moves at random, and even so almost never reach these.
MIN_COST = 0.25  # Game points lost, for a reviewer that rates each action in points.
MIN_PROBABILITY_RATIO = 100  # The reviewer's top probability over that of the action taken.
# A reviewer that gives only a choice may break ties at random, so it is asked this many more times.
_EXTRA_SAMPLES = 16


class Review(NamedTuple):
    """What a reviewer found.

    Attributes:
        opinions: Its opinion of each decision that it reviewed, by step.
        mistakes: The mistakes, as `mistakes_in` gives them.
        counts: What it counted while reviewing, such as a chat model's calls.
    """

    opinions: dict[int, Opinion]
    mistakes: dict[int, float | None]
    counts: Counts


def review_game(replay: Recorded, reviewer: Agent, seats: Sequence[int]) -> Review:
    """Review the decisions of these seats. If a person played in one, review only theirs."""
    people = [seat for seat in seats if replay.agents and replay.agents[seat] == HUMAN]
    onlooker = Onlooker(reviewer, replay, people or seats)
    opinions = onlooker.opinions_on(replay.actions)
    return Review(opinions, mistakes_in(replay, reviewer, opinions), onlooker.counts())


def mistakes_in(
    replay: Recorded, reviewer: Agent, opinions: Mapping[int, Opinion]
) -> dict[int, float | None]:
    """Return the cost in points of each mistake by its step, with the costliest first.

    If the reviewer does not rate actions in points, the costs are None and in the order of play.
    """
    mistakes: dict[int, float | None] = {}
    for step, (env, action) in enumerate(replay.steps()):
        opinion = opinions.get(step)
        if action is None or opinion is None or action == opinion.action:
            continue
        taken = legal_actions(env).tolist().index(action)
        if opinion.costs is not None:
            if opinion.costs[taken] >= MIN_COST:
                mistakes[step] = opinion.costs[taken]
        elif opinion.probabilities is not None:
            if opinion.probabilities[taken] * MIN_PROBABILITY_RATIO < max(opinion.probabilities):
                mistakes[step] = None
        elif not _might_choose(reviewer, env, action):
            mistakes[step] = None
    costliest_first = sorted(mistakes, key=lambda step: -(mistakes[step] or 0))
    return {step: mistakes[step] for step in costliest_first}


def _might_choose(reviewer: Agent, env: TwelveEnv, action: int) -> bool:
    """Return whether the reviewer picks `action` when it is asked again with other random numbers.

    Only a built-in agent is asked again. Any other agent might remember the extra questions, or
    cost money for each answer.
    """
    if not isinstance(reviewer, BuiltIn):
        return False
    seeds = derived_seeds(np.uint64(env.games["turn"][0]), np.arange(_EXTRA_SAMPLES))
    with one_blas_thread():
        for noise in seeds[:, None]:
            if consult(reviewer, env, with_figures=False, noise=noise).actions == action:
                return True
    return False
