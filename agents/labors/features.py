"""What the scoring network is told about a Labors decision. All of it follows from the observation.

Nothing here depends on the number of players in size, so one network can take any table.
"""

from collections.abc import Sequence

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors import prospects
from twelve.agents.labors.inputs import (
    ActionFeatures,
    CardFeatures,
    Prospects,
    RivalFeatures,
    SpaceFeatures,
    Summary,
)
from twelve.agents.labors.prospects import prospect, revealed
from twelve.agents.labors.reading import adventure_points, missing, occupant, without
from twelve.envs.core.sight import marked
from twelve.envs.core.state import Rules
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.jit.words import count_bits, nonzero_bits
from twelve.envs.labors.cards import (
    COPIES,
    KIND_COUNT,
    LABOR_COUNT,
    LOCATION,
    NEED_BITS,
    NEEDS,
    POINTS,
    ROUTE,
    TIER_SIZE,
    Space,
)
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsOpponent, LaborsSight
from twelve.envs.labors.state import Action, NextMove

_NEARNESS = np.array([1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01])  # by the cards a Labor lacks


def _within_two_routes(space: int) -> Array:
    ahead = ROUTE[space]
    return np.isin(LOCATION[:LABOR_COUNT], [space, ahead, ROUTE[ahead] if ahead >= 0 else ahead])


# A bit for each Labor, by kind and by space.
_NEEDED_BY = NEEDS[:LABOR_COUNT].T @ (1 << np.arange(LABOR_COUNT))
_WITHIN_TWO_ROUTES = [_within_two_routes(space) for space in Space] @ (1 << np.arange(LABOR_COUNT))


@compiled
def _describe_card(
    sight: LaborsSight,
    players: int,
    kind: int,
    others_held: int,
    table: Prospects,
    out: CardFeatures,
) -> None:
    """What a card of `kind` adds to the kinds in `others_held`."""
    is_spare = others_held >> kind & 1
    out.is_spare += is_spare
    for labor in each_bit(_NEEDED_BY[kind] & ~nonzero_bits(sight.labors_done)):
        lacks = missing(others_held, labor)
        if is_spare:
            out.spare_uses += 0.25 if sight.labors[labor] else 0.1
        elif sight.labors[labor]:
            out.serves[min(lacks, 4) - 1] += POINTS[labor] / 5
            out.completes_here += lacks == 1 and sight.space[LOCATION[labor]] == 1
            for index in range(players - 1):
                theirs = kinds_held(sight.opponents[index].known_hand)
                out.rivals_need += (theirs >> kind & 1 == 0) * _NEARNESS[missing(theirs, labor)]
        else:
            out.serves_easy += 2 * _NEARNESS[lacks] * (labor < TIER_SIZE)
            out.serves_hard += 2 * _NEARNESS[lacks] * (labor >= TIER_SIZE)
    gain = adventure_points(sight, others_held | 1 << kind) - adventure_points(sight, others_held)
    out.adventure_gain += gain
    out.adventure_needs += sight.adventure[kind] * (1 - is_spare)
    out.unseen += table.unseen[kind] / 4
    out.on_deck += sight.known_deck[kind] / 64
    out.is_rare_spare += is_spare * (COPIES[kind] == 4)
    out.prospect_gain += 2 * (
        prospect(sight, others_held | 1 << kind) - prospect(sight, others_held)
    )


@compiled
def _describe_space(
    sight: LaborsSight, players: int, space: int, held: int, table: Prospects, out: SpaceFeatures
) -> None:
    top = table.discard_top
    for labor in each_bit(revealed(sight) & _WITHIN_TWO_ROUTES[space]):
        lacks = missing(held, labor)
        if LOCATION[labor] == space:
            if lacks == 1:
                for kind in each_bit(NEED_BITS[labor] & ~held):
                    out.draw_completes += table.chance[kind] * POINTS[labor]
            if lacks <= 2:
                out.labors_there[lacks] += POINTS[labor] / 5
            out.discard_completes += (
                space == Space.GREECE and top >= 0 and missing(held | 1 << top, labor) == 0
            )
            for index in range(players - 1):
                out.rivals_near += _NEARNESS[
                    missing(kinds_held(sight.opponents[index].known_hand), labor)
                ]
        elif LOCATION[labor] == ROUTE[space] and lacks <= 1:
            out.labors_down_route[lacks] += POINTS[labor] / 5
        elif ROUTE[space] >= 0 and LOCATION[labor] == ROUTE[ROUTE[space]] and lacks == 0:
            out.labors_two_routes_on += POINTS[labor] / 5
    if space == Space.MEDITERRANEAN or ROUTE[space] == Space.MEDITERRANEAN:
        out.adventure_there = adventure_points(sight, held)
    out.is_occupied = occupant(sight, players, space) >= 0
    out.landing = 3 * min(table.landing[space], 1.0)
    out.next_roll_gain = 8 * (prospects.next_roll_worth(table, space) - table.next_roll)
    out.route_landing = table.landing[ROUTE[space]] if ROUTE[space] >= 0 else 0.0
    out.route_is_occupied = ROUTE[space] >= 0 and occupant(sight, players, ROUTE[space]) >= 0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        out.rivals_bound += (
            opponent.next_move[NextMove.TRAVEL] == 1 and ROUTE[marked(opponent.space)] == space
        )


@compiled
def _describe_rival(
    sight: LaborsSight, opponent: LaborsOpponent, held: int, table: Prospects, out: RivalFeatures
) -> None:
    theirs, cards = kinds_held(opponent.known_hand), max(int(opponent.hand_size), 1)
    out.rival_cards = opponent.hand_size / 7
    out.rival_lead = np.tanh((int(opponent.points) - int(sight.points)) / 10)
    out.rival_moves_freely = opponent.next_move[NextMove.ANY_EMPTY]
    out.rival_travels = opponent.next_move[NextMove.TRAVEL]
    out.rival_adventure = adventure_points(sight, theirs)
    out.rival_kinds = count_bits(theirs) / 7
    out.rival_prospect = prospect(sight, theirs) / 2
    out.theft_gain = 3 * prospects.theft_gain(sight, table, opponent)
    out.rival_is_full = opponent.hand_size >= table.hand_limit
    for labor in each_bit(revealed(sight)):
        out.rival_nearness += _NEARNESS[missing(theirs, labor)]
        if missing(theirs, labor) <= 2:
            out.rival_labors[missing(theirs, labor)] += POINTS[labor] / 5
        out.rival_has_needs += (missing(held, labor) - missing(held | theirs, labor)) / cards


@compiled
def _summarize(sight: LaborsSight, players: int, held: int, table: Prospects, out: Summary) -> None:
    for phase in range(len(out.phase)):
        out.phase[phase] = sight.phase[phase]
    for kind in range(KIND_COUNT):
        out.holds[kind] = min(sight.hand[kind], 1) + 0.25 * (sight.hand[kind] > 1)
        out.adventure[kind] = sight.adventure[kind]
    points_left = 0
    for labor in range(LABOR_COUNT):
        is_left = 1 - int(sight.labors_done[labor])
        out.labor_status[labor] = 0.4 * is_left
        points_left += is_left * POINTS[labor]
    for labor in each_bit(revealed(sight)):
        lacks = missing(held, labor)
        out.labor_status[labor], out.labor_nearness[labor] = 1, 2 * _NEARNESS[lacks]
        if lacks <= 3:
            out.labors_by_lack[lacks] += POINTS[labor] / 5
    out.space[table.space] = 1
    leader, others_points = 0, 0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        others_points += int(opponent.points)
        if opponent.points > sight.opponents[leader].points:
            leader = index
        out.rivals_prospect += prospect(sight, kinds_held(opponent.known_hand)) / (
            2 * (players - 1)
        )
        out.rivals_in_greece += opponent.space[Space.GREECE]
        out.rivals_at_sea += opponent.space[Space.MEDITERRANEAN]
    _describe_rival(sight, sight.opponents[leader], held, table, out)
    lead = int(sight.points) - int(sight.opponents[leader].points)
    out.lead = np.tanh(lead / (2 + 2 * np.sqrt(points_left)))
    out.out_of_reach = np.tanh((lead + points_left) / 3) - 1
    out.mean_lead = (int(sight.points) - others_points / (players - 1)) / 20
    out.points_left = points_left / 27
    out.is_last_labor = sight.labors_left == 1
    out.adventures_left = sight.adventures_left / 21
    out.has_no_adventure = sight.adventures_left == 0
    out.adventure_points = adventure_points(sight, held)
    out.hand_size = sight.hand_size / 7
    out.is_full = sight.hand_size >= table.hand_limit
    out.kinds_held = count_bits(held) / 7
    out.players = (players - 2) / 2
    out.deck_size = sight.deck_size / 43
    out.knows_top = table.deck[0] >= 0
    out.next_roll = 3 * table.next_roll
    out.prospect = prospect(sight, held) / 2
    out.draw_gain = 4 * prospects.random_gain(table, sight.hand_size)
    out.losses[0], out.losses[1] = 2 * table.loss[0], 2 * table.loss[1]
    for kind in each_bit(nonzero_bits(sight.known_deck)):
        out.known_deck_gain += table.gain[kind]


@compiled
def _describe_action(
    sight: LaborsSight, players: int, action: int, held: int, table: Prospects, out: ActionFeatures
) -> None:
    kind, others_held = -1, held
    if action < Action.OPPONENT or action == Action.TRAVEL:
        space = ROUTE[table.space] if action == Action.TRAVEL else action - Action.MOVE
        _describe_space(sight, players, space, held, table, out)
        victim = occupant(sight, players, space)
        if victim >= 0:
            _describe_rival(sight, sight.opponents[victim], held, table, out)
        elif space == Space.GREECE:
            kind = table.discard_top
        else:
            kind = table.deck[0]
    elif action < Action.DRAW:
        _describe_rival(sight, sight.opponents[action - Action.OPPONENT], held, table, out)
    elif action == Action.DRAW:
        _describe_space(sight, players, table.space, held, table, out)
        kind = table.deck[0]
    elif action == Action.TAKE_DISCARD:
        kind = table.discard_top
    elif action < Action.KEEP:
        kind = action - Action.DISCARD
        others_held = without(sight.hand, held, kind)
    elif action < Action.ADVENTURE:
        kind = action - Action.KEEP
    elif action == Action.ADVENTURE:
        for paid in each_bit(kinds_held(sight.adventure)):
            _describe_card(sight, players, paid, without(sight.hand, held, paid), table, out)
    elif action != Action.PASS:
        out.labors_there[0] = POINTS[action - Action.LABOR] / 5
    if kind >= 0:
        _describe_card(sight, players, kind, others_held, table, out)


@implements(hooks.describe, SIGHT)
def describe(
    sight: LaborsSight,
    rules: Rules,
    actions: Array,
    summary: Summary,
    features: Sequence[ActionFeatures],
    table: Prospects,
) -> None:
    players, held = int(rules.players), kinds_held(sight.hand)
    prospects.tabulate(sight, rules, held, table)
    _summarize(sight, players, held, table, summary)
    for index in range(len(actions)):
        _describe_action(sight, players, actions[index], held, table, features[index])
