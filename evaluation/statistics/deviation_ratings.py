"""Deviation ratings (Marris and others, arXiv 2502.11645), for general-sum games of many players.

An agent's rating is what a seat would gain by always playing as that agent, when the lineups are
drawn from the strictest coarse correlated equilibrium. It is at most 0, and copies change nothing.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import optimize

from twelve.envs.jit.compiled import Array

Mix: TypeAlias = tuple[int, ...]  # a lineup as its agents' numbers, in ascending order
_TIE, _SLACK = 1e-7, 1e-11
_EXACTLY: Any = {"presolve": False, "primal_feasibility_tolerance": 1e-9}


def deviation_gains(payoffs: Mapping[Mix, Array], agents: int) -> Array:
    """By agent and mix, what the average seat of the mix gains if that agent takes its place.

    `payoffs` has a row for each place of every mix. Its further axes are the result's too.
    """
    gains = np.zeros((agents, len(payoffs), *next(iter(payoffs.values())).shape[1:]))
    for column, (mix, own) in enumerate(payoffs.items()):
        for place, agent in np.ndindex(len(mix), agents):
            changed = tuple(sorted([*mix[:place], agent, *mix[place + 1 :]]))
            gains[agent, column] += (payoffs[changed][changed.index(agent)] - own[place]) / len(mix)
    return gains


def deviation_ratings(gains: Array) -> Array:
    """Make the largest gain as small as can be, fix the agents that bind it, and go on."""
    agents, mixes = gains.shape
    (ratings, reached), is_open = np.zeros((2, agents)), np.ones(agents, bool)
    # The variables are each mix's probability, and then the largest gain that is still open.
    largest, bounds = np.append(np.zeros(mixes), 1), [*[(0, None)] * mixes, (None, None)]
    while is_open.any():
        limits = np.hstack([gains, -1.0 * is_open[:, None]]), np.where(is_open, 0, reached + _SLACK)
        best: Any = optimize.linprog(largest, *limits, [1 - largest], [1], bounds, options=_EXACTLY)
        if not best.success:
            raise ArithmeticError(f"the ratings' linear program failed: {best.message}")
        # The next round must allow this solution, with the solver's rounding taken out.
        odds = best.x[:-1].clip(0)
        reached = gains @ odds / odds.sum()
        binds = is_open & (-best.ineqlin.marginals > _TIE)
        ratings[binds], is_open = best.fun, is_open & ~binds
    return ratings


def ranks(ratings: Array) -> Array:
    """From 1. Agents that an equilibrium needs side by side tie, and share the better rank."""
    places: Array = 1 + (ratings[None] > ratings[:, None] + 10 * _TIE).sum(axis=1)
    return places
