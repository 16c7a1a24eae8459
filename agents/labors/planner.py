"""The held-out Labors heuristic: it commits to one Labor and follows a list of priorities.

It shares no valuation with `greedy`, so beating both says more than beating either.
"""

from twelve.agents.labors.reading import adventure_points, missing, occupant
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled
from twelve.envs.labors.cards import COPIES, LABOR_COUNT, LOCATION, NEEDS, POINTS, ROUTE, Space
from twelve.envs.labors.sight import LaborsSight
from twelve.envs.labors.state import Action


@compiled
def _goal(sight: LaborsSight, held: int) -> int:
    goal, least_effort = 0, 99.0
    for labor in range(LABOR_COUNT):
        effort = missing(held, labor) - POINTS[labor] / 10
        if sight.labors[labor] and effort < least_effort:
            goal, least_effort = labor, effort
    return goal


@compiled
def _card_rank(sight: LaborsSight, goal: int, kind: int, held: int, is_spare: bool) -> float:
    rank = 0.0
    for labor in range(LABOR_COUNT):
        if sight.labors[labor] and NEEDS[labor, kind]:
            rank += (2.0 if COPIES[kind] == 4 else 1.0) * (3 if missing(held, labor) <= 2 else 1)
    if is_spare:
        return rank / 10
    return float(rank + 10.0 * NEEDS[goal, kind] + 3.0 * sight.adventure[kind])


@compiled
def _leads_on(sight: LaborsSight, goal: int, space: int, held: int) -> bool:
    """Whether the route from `space` serves the plan."""
    end = ROUTE[space]
    if end == Space.MEDITERRANEAN:
        return adventure_points(sight, held) > 0
    if end < 0 or missing(held, goal) > 0:
        return False
    return bool(LOCATION[goal] == end or LOCATION[goal] == ROUTE[end])


@compiled
def _move_rank(sight: LaborsSight, players: int, goal: int, space: int, held: int) -> float:
    victim = occupant(sight, players, space)
    if victim >= 0:
        return 7.5 if sight.opponents[victim].hand_size > 4 else 3.5
    if sight.ready[space]:
        return 12.0
    if space == Space.MEDITERRANEAN:
        return 9.0 if adventure_points(sight, held) > 0 else 0.0
    if space == Space.MYCENAE:
        return 10.0 if missing(held, goal) == 0 else 2.5
    if _leads_on(sight, goal, space, held):
        return 8.0
    if space == Space.GREECE:
        top = marked(sight.discard_top)
        completes = top >= 0 and LOCATION[goal] == space and missing(held | 1 << top, goal) == 0
        return 11.0 if completes else 4.0
    if space == Space.MOUNT_OLYMPUS or space == Space.ITALY:
        return 7.0
    if space == Space.BLACK_SEA:
        return 6.0
    return 3.0 if ROUTE[space] >= 0 else 1.0


@compiled
def rate(sight: LaborsSight, players: int, action: int, held: int) -> float:
    goal = _goal(sight, held)
    if action < Action.OPPONENT:
        return _move_rank(sight, players, goal, action - Action.MOVE, held)
    if action < Action.DRAW:
        return float(sight.opponents[action - Action.OPPONENT].hand_size)
    if action == Action.DRAW:
        return 4.0
    if action == Action.TAKE_DISCARD:
        top = marked(sight.discard_top)
        return _card_rank(sight, goal, top, held, sight.hand[top] > 0)
    if action == Action.TRAVEL:
        return 5.0 if _leads_on(sight, goal, marked(sight.space), held) else 0.0
    if action < Action.KEEP:
        kind = action - Action.DISCARD
        return -_card_rank(sight, goal, kind, held, sight.hand[kind] > 1)
    if action < Action.ADVENTURE:
        kind = action - Action.KEEP
        return _card_rank(sight, goal, kind, held, sight.hand[kind] > 0)
    return 0.0 if action == Action.PASS else 1.0
