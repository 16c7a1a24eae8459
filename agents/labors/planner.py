"""The scripted Labors agent `planner`, which picks one Labor as its goal and follows priorities.

A Labor is a task that scores points, and is paid for with cards on its own space of the board. An
Adventure is a smaller task, of which only the top one of a deck is available. `sight` is the seat's
observation, and `held` is a bit set of the kinds of card in the hand. Some spaces have a route: in
place of drawing, the pawn may travel to the route's end on its next turn.

This agent is held out: the package's trained policies never train against it, and it shares no
rating rules with the scripted baseline `greedy`. So beating both says more than beating either.
"""

from twelve.agents.labors.reading import IS_RARE, adventure_points, cards_lacking, occupant
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled
from twelve.envs.labors.cards import LABOR_COUNT, LOCATION, NEEDS, POINTS, ROUTE, Space
from twelve.envs.labors.sight import LaborsSight
from twelve.envs.labors.state import Action

# The priorities of moves. Only their order matters.
_COMPLETE_LABOR = 12.0
_COMPLETE_GOAL_WITH_TOP_DISCARD = 11.0
_FREE_MOVE_TO_GOAL = 10.0
_COMPLETE_ADVENTURE = 9.0
_USEFUL_ROUTE = 8.0
_ROB_LARGE_HAND = 7.5
_DRAW_SEVERAL = 7.0
_DISCARD_AND_DRAW = 6.0
_DRAW_IN_GREECE = 4.0
_ROB_SMALL_HAND = 3.5
_DRAW_ELSEWHERE = 3.0
_FREE_MOVE = 2.5
_NO_CARD = 1.0
_SMALL_HAND = 4  # a hand of up to this many cards is small

# A card's priority is a sum over the revealed Labors that need it. Each adds 1, multiplied by:
_RARE_FACTOR = 2.0  # if its kind is rare
_NEAR_FACTOR = 3  # if the Labor lacks at most `_NEAR` cards
_NEAR = 2
# The first copy of a kind gets these bonuses. A further copy gets none, and its sum is divided.
_NEEDED_BY_GOAL = 10.0
_NEEDED_BY_ADVENTURE = 3.0
_DUPLICATE_DIVISOR = 10

# The priorities of drawing and travelling. Taking the top discard has that card's priority.
_DRAW = 4.0
_TRAVEL_USEFUL_ROUTE = 5.0


@compiled
def _choose_goal(sight: LaborsSight, held: int) -> int:
    """Return the revealed Labor that lacks the fewest cards. Its points only break ties."""
    goal = 0
    least_effort = 99.0  # more than any Labor's
    for labor in range(LABOR_COUNT):
        effort = cards_lacking(held, labor) - POINTS[labor] / 10
        if sight.labors[labor] and effort < least_effort:
            goal = labor
            least_effort = effort
    return goal


@compiled
def _card_priority(
    sight: LaborsSight, goal: int, kind: int, held: int, is_duplicate: bool
) -> float:
    """Return how much the seat wants a card of `kind`."""
    rarity = _RARE_FACTOR if IS_RARE[kind] else 1.0
    priority = 0.0
    for labor in range(LABOR_COUNT):
        if sight.labors[labor] and NEEDS[labor, kind]:
            nearness = _NEAR_FACTOR if cards_lacking(held, labor) <= _NEAR else 1
            priority += rarity * nearness
    if is_duplicate:
        return priority / _DUPLICATE_DIVISOR
    priority += _NEEDED_BY_GOAL * NEEDS[goal, kind]
    return float(priority + _NEEDED_BY_ADVENTURE * sight.adventure[kind])


@compiled
def _is_route_useful(sight: LaborsSight, goal: int, space: int, held: int) -> bool:
    """Return whether the route from `space` leads toward something that the hand can pay for.

    That is the top Adventure, or the goal if it lies one or two routes away.
    """
    end = ROUTE[space]  # -1 if the space has no route
    if end == Space.MEDITERRANEAN:
        return adventure_points(sight, held) > 0
    if end < 0 or cards_lacking(held, goal) > 0:
        return False
    return bool(LOCATION[goal] == end or LOCATION[goal] == ROUTE[end])


@compiled
def _move_priority(sight: LaborsSight, players: int, goal: int, space: int, held: int) -> float:
    victim = occupant(sight, players, space)
    if victim >= 0:  # landing on an opponent steals a card, in place of all that the space offers
        is_large = sight.opponents[victim].hand_size > _SMALL_HAND
        return _ROB_LARGE_HAND if is_large else _ROB_SMALL_HAND
    if sight.ready[space]:  # the hand can pay for a revealed Labor there
        return _COMPLETE_LABOR
    if space == Space.MEDITERRANEAN:  # it offers the top Adventure and nothing else
        return _COMPLETE_ADVENTURE if adventure_points(sight, held) > 0 else 0.0
    if space == Space.MYCENAE:  # the next move goes to any empty space
        return _FREE_MOVE_TO_GOAL if cards_lacking(held, goal) == 0 else _FREE_MOVE
    if _is_route_useful(sight, goal, space, held):
        return _USEFUL_ROUTE
    if space == Space.GREECE:  # the top discard may be taken here
        top = marked(sight.discard_top)  # its kind, or -1
        if top >= 0 and LOCATION[goal] == space and cards_lacking(held | 1 << top, goal) == 0:
            return _COMPLETE_GOAL_WITH_TOP_DISCARD
        return _DRAW_IN_GREECE
    if space == Space.MOUNT_OLYMPUS or space == Space.ITALY:
        return _DRAW_SEVERAL
    if space == Space.BLACK_SEA:
        return _DISCARD_AND_DRAW
    return _DRAW_ELSEWHERE if ROUTE[space] >= 0 else _NO_CARD


@compiled
def rate(sight: LaborsSight, players: int, action: int, held: int) -> float:
    """Return how much `planner` likes a legal action.

    The actions of one type have consecutive numbers, and each member of `Action` is the first of
    its type. So each `action < Action.X` below selects the type that comes just before X.
    """
    goal = _choose_goal(sight, held)
    if action < Action.OPPONENT:  # move to a space
        return _move_priority(sight, players, goal, action - Action.MOVE, held)
    if action < Action.DRAW:  # choose whom to rob: the opponent with the most cards
        return float(sight.opponents[action - Action.OPPONENT].hand_size)
    if action == Action.DRAW:
        return _DRAW
    if action == Action.TAKE_DISCARD:
        top = marked(sight.discard_top)
        return _card_priority(sight, goal, top, held, sight.hand[top] > 0)
    if action == Action.TRAVEL:
        is_useful = _is_route_useful(sight, goal, marked(sight.space), held)
        return _TRAVEL_USEFUL_ROUTE if is_useful else 0.0
    if action < Action.KEEP:  # discard a card
        kind = action - Action.DISCARD
        return -_card_priority(sight, goal, kind, held, sight.hand[kind] > 1)
    if action < Action.ADVENTURE:  # keep one of three drawn cards
        kind = action - Action.KEEP
        return _card_priority(sight, goal, kind, held, sight.hand[kind] > 0)
    return 0.0 if action == Action.PASS else 1.0  # any Adventure or Labor beats passing
