"""Deviation ratings (Marris and others, arXiv 2502.11645), for general-sum games of many players.

A mix is a choice of agents for all the seats. Given a probability for each mix, an agent's
deviation gain is how much more an average seat would win if that agent always took it over. The
probabilities are chosen to make the largest gain as small as possible, then the next largest, and
so on. That is the strictest coarse correlated equilibrium, and the gains under it are the ratings.
A rating is at most 0, and entering a copy of an agent changes no rating.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import optimize

from twelve.envs.jit.compiled import Array

Mix: TypeAlias = tuple[int, ...]  # The index of each seated agent. Here they are in rising order.
_ACTIVE_DUAL = 1e-7  # A constraint whose dual value is above this limits the solution.
_TIE = 10 * _ACTIVE_DUAL  # Ratings that are closer than this share a rank.
_SLACK = 1e-11  # Keeps the last solution feasible despite rounding.
_SOLVER_OPTIONS: Any = {"presolve": False, "primal_feasibility_tolerance": 1e-9}


def deviation_gains(payoffs: Mapping[Mix, Array], agents: int) -> Array:
    """Return how much an average seat of each mix gains if a given agent takes it over.

    Args:
        payoffs: For every mix, the payoff of each of its entries. Shape (players, ...).
        agents: The number of agents.

    Returns:
        The gains, with the mixes in the order of `payoffs`. Shape (agents, mixes, ...).
    """
    further_axes = next(iter(payoffs.values())).shape[1:]
    gains = np.zeros((agents, len(payoffs), *further_axes))
    for mix_index, (mix, mix_payoffs) in enumerate(payoffs.items()):
        for place, agent in np.ndindex(len(mix), agents):
            new_mix = tuple(sorted([*mix[:place], agent, *mix[place + 1 :]]))
            new_payoff = payoffs[new_mix][new_mix.index(agent)]
            gains[agent, mix_index] += (new_payoff - mix_payoffs[place]) / len(mix)
    return gains


def deviation_ratings(gains: Array) -> Array:
    """Return each agent's rating, from deviation gains of shape (agents, mixes).

    Each round solves a linear program that minimizes the largest gain among the unrated agents.
    The agents whose constraints bind at the optimum get that minimum as their rating.
    """
    agents = len(gains)
    ratings = np.zeros(agents)
    expected_gains = np.zeros(agents)
    is_unrated = np.ones(agents, bool)
    while is_unrated.any():
        solution = _minimize_largest_gain(gains, is_unrated, expected_gains)
        # Clip and normalize away the solver's rounding, so that the next round is feasible.
        probabilities = solution.x[:-1].clip(0)
        expected_gains = gains @ probabilities / probabilities.sum()
        is_limiting = is_unrated & (-solution.ineqlin.marginals > _ACTIVE_DUAL)
        ratings[is_limiting] = solution.fun
        is_unrated = is_unrated & ~is_limiting
    return ratings


def _minimize_largest_gain(gains: Array, is_unrated: Array, last_gains: Array) -> Any:
    """Solve one round. The variables are each mix's probability, and lastly the largest gain.

    An unrated agent's gain may not exceed that last variable, and a rated agent's may not exceed
    what it was in the last round.
    """
    mixes = gains.shape[1]
    is_last_variable = np.append(np.zeros(mixes), 1)
    bounds: list[tuple[float | None, float | None]] = [(0, None)] * mixes
    solution = optimize.linprog(
        c=is_last_variable,
        A_ub=np.hstack([gains, -1.0 * is_unrated[:, None]]),
        b_ub=np.where(is_unrated, 0, last_gains + _SLACK),
        A_eq=[1 - is_last_variable],  # The probabilities sum to 1.
        b_eq=[1],
        bounds=[*bounds, (None, None)],
        options=_SOLVER_OPTIONS,
    )
    if not solution.success:
        raise ArithmeticError(f"the ratings' linear program failed: {solution.message}")
    return solution


def ranks(ratings: Array) -> Array:
    """Return each agent's rank, with 1 for the best. Agents that tie share the better rank."""
    better_agents: Array = (ratings[None] > ratings[:, None] + _TIE).sum(axis=1)
    return 1 + better_agents
