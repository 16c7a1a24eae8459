"""What the scoring network is told about a Labors decision. All of it follows from the observation.

Nothing here depends on the number of players in size, so one network can take any table.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors import prospects
from twelve.agents.labors.prospects import CHANCE, GAIN, LANDING, LOSS, prospect
from twelve.agents.labors.reading import adventure_points, count_bits, missing, occupant, without
from twelve.envs.core.sight import card_at, marked
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.labors.cards import (
    COPIES,
    KIND_COUNT,
    LABOR_COUNT,
    LOCATION,
    NEEDS,
    POINTS,
    ROUTE,
    SPACE_COUNT,
    TIER_SIZE,
    Space,
)
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsOpponent, LaborsSight
from twelve.envs.labors.state import (
    ACTION_NAMES,
    ADVENTURE,
    DISCARD,
    DRAW,
    KEEP,
    LABOR,
    MOVE,
    OPPONENT,
    PASS,
    TAKE_DISCARD,
    TRAVEL,
    NextMove,
    Phase,
)

_PHASES = len(Phase)
_CARD, _SPACE, _RIVAL = 16, 16, 14  # the widths of an action's three groups of features
ACTION_SIZE = _CARD + _SPACE + _RIVAL
SUMMARY_SIZE = _PHASES + 2 * KIND_COUNT + 2 * LABOR_COUNT + SPACE_COUNT + _RIVAL + 27
# Actions in one group share a learned bias. Spaces, kinds and Labors all differ, but seats do not.
ACTION_GROUPS = np.array(
    [OPPONENT if OPPONENT <= a < DRAW else a for a in range(len(ACTION_NAMES))]
)
_NEARNESS = np.array([1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01])  # by the cards a Labor lacks


@compiled
def _describe_card(
    sight: LaborsSight, players: int, kind: int, others_held: int, out: Array
) -> None:
    """What a card of `kind` adds to the kinds in `others_held`."""
    is_spare = others_held >> kind & 1
    out[0] += is_spare
    for labor in range(LABOR_COUNT):
        if NEEDS[labor, kind] and not sight.labors_done[labor]:
            lacks = missing(others_held, labor)
            if is_spare:
                out[1] += 0.25 if sight.labors[labor] else 0.1
            elif sight.labors[labor]:
                out[1 + min(lacks, 4)] += POINTS[labor] / 5
                out[6] += lacks == 1 and sight.space[LOCATION[labor]] == 1
                for index in range(players - 1):
                    theirs = kinds_held(sight.opponents[index].known_hand)
                    out[7] += (theirs >> kind & 1 == 0) * _NEARNESS[missing(theirs, labor)]
            else:
                out[8 if labor < TIER_SIZE else 9] += 2 * _NEARNESS[lacks]
    gain = adventure_points(sight, others_held | 1 << kind) - adventure_points(sight, others_held)
    out[10] += gain
    out[11] += sight.adventure[kind] * (1 - is_spare)
    unseen = COPIES[kind] - sight.discard[kind] - sight.hand[kind]
    for index in range(players - 1):
        unseen -= sight.opponents[index].known_hand[kind]
    out[12] += unseen / 4
    out[13] += sight.known_deck[kind] / 64
    out[15] += is_spare * (COPIES[kind] == 4)
    out[14] += 2 * (prospect(sight, others_held | 1 << kind) - prospect(sight, others_held))


@compiled
def _describe_space(
    sight: LaborsSight, players: int, space: int, held: int, table: Array, out: Array
) -> None:
    top = marked(sight.discard_top)
    for labor in range(LABOR_COUNT):
        if sight.labors[labor]:
            lacks = missing(held, labor)
            if LOCATION[labor] == space:
                if lacks == 1:
                    for kind in range(KIND_COUNT):
                        if NEEDS[labor, kind] and not sight.hand[kind]:
                            out[13] += table[CHANCE + kind] * POINTS[labor]
                if lacks <= 2:
                    out[lacks] += POINTS[labor] / 5
                out[3] += (
                    space == Space.GREECE and top >= 0 and missing(held | 1 << top, labor) == 0
                )
                for index in range(players - 1):
                    out[4] += _NEARNESS[
                        missing(kinds_held(sight.opponents[index].known_hand), labor)
                    ]
            elif LOCATION[labor] == ROUTE[space] and lacks <= 1:
                out[5 + lacks] += POINTS[labor] / 5
            elif ROUTE[space] >= 0 and LOCATION[labor] == ROUTE[ROUTE[space]] and lacks == 0:
                out[7] += POINTS[labor] / 5
    if space == Space.MEDITERRANEAN or ROUTE[space] == Space.MEDITERRANEAN:
        out[8] = adventure_points(sight, held)
    out[9] = occupant(sight, players, space) >= 0
    out[12] = 3 * min(table[LANDING + space], 1.0)
    here = prospects.next_roll_worth(table, marked(sight.space))
    out[14] = 8 * (prospects.next_roll_worth(table, space) - here)
    out[15] = table[LANDING + ROUTE[space]] if ROUTE[space] >= 0 else 0.0
    out[10] = ROUTE[space] >= 0 and occupant(sight, players, ROUTE[space]) >= 0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        out[11] += (
            opponent.next_move[NextMove.TRAVEL] == 1 and ROUTE[marked(opponent.space)] == space
        )


@compiled
def _describe_rival(
    sight: LaborsSight, opponent: LaborsOpponent, held: int, table: Array, out: Array
) -> None:
    theirs, cards = kinds_held(opponent.known_hand), max(int(opponent.hand_size), 1)
    out[0] = opponent.hand_size / 7
    out[1] = np.tanh((int(opponent.points) - int(sight.points)) / 10)
    out[2] = opponent.next_move[NextMove.ANY_EMPTY]
    out[3] = opponent.next_move[NextMove.TRAVEL]
    out[4] = adventure_points(sight, theirs)
    out[5] = count_bits(theirs) / 7
    out[11] = prospect(sight, theirs) / 2
    out[12] = 3 * prospects.theft_gain(sight, table, opponent)
    out[13] = opponent.hand_size >= 7
    for labor in range(LABOR_COUNT):
        if sight.labors[labor]:
            out[6] += _NEARNESS[missing(theirs, labor)]
            if missing(theirs, labor) <= 2:
                out[8 + missing(theirs, labor)] += POINTS[labor] / 5
            out[7] += (missing(held, labor) - missing(held | theirs, labor)) / cards


@compiled
def _summarize(sight: LaborsSight, players: int, held: int, table: Array, out: Array) -> None:
    at = 0
    for phase in range(_PHASES):
        out[at + phase] = sight.phase[phase]
    at += _PHASES
    for kind in range(KIND_COUNT):
        out[at + kind] = min(sight.hand[kind], 1) + 0.25 * (sight.hand[kind] > 1)
        out[at + KIND_COUNT + kind] = sight.adventure[kind]
    at += 2 * KIND_COUNT
    totals = out[at + 2 * LABOR_COUNT + SPACE_COUNT + _RIVAL :]
    points_left = 0
    for labor in range(LABOR_COUNT):
        lacks = missing(held, labor)
        out[at + labor] = 1.0 if sight.labors[labor] else 0.4 * (1 - int(sight.labors_done[labor]))
        out[at + LABOR_COUNT + labor] = 2 * _NEARNESS[lacks] * sight.labors[labor]
        points_left += 0 if sight.labors_done[labor] else POINTS[labor]
        if sight.labors[labor] and lacks <= 3:
            totals[lacks] += POINTS[labor] / 5
    at += 2 * LABOR_COUNT
    out[at + marked(sight.space)] = 1
    leader, others_points = 0, 0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        others_points += int(opponent.points)
        if opponent.points > sight.opponents[leader].points:
            leader = index
        totals[20] += prospect(sight, kinds_held(opponent.known_hand)) / (2 * (players - 1))
        totals[4] += opponent.space[Space.GREECE]
        totals[5] += opponent.space[Space.MEDITERRANEAN]
    _describe_rival(sight, sight.opponents[leader], held, table, out[at + SPACE_COUNT :])
    lead = int(sight.points) - int(sight.opponents[leader].points)
    totals[6] = np.tanh(lead / (2 + 2 * np.sqrt(points_left)))
    totals[7] = np.tanh((lead + points_left) / 3) - 1  # below 0 when the last Labors cannot win
    totals[8] = (int(sight.points) - others_points / (players - 1)) / 20
    totals[9] = points_left / 27
    totals[10] = sight.labors_left == 1
    totals[11] = sight.adventures_left / 21
    totals[12] = sight.adventures_left == 0
    totals[13] = adventure_points(sight, held)
    totals[14] = sight.hand_size / 7
    totals[15] = sight.hand_size >= 7
    totals[16] = count_bits(held) / 7
    totals[17] = (players - 2) / 2
    totals[18] = sight.deck_size / 43
    totals[19] = card_at(sight.known_deck, 0) >= 0
    totals[26] = 3 * prospects.next_roll_worth(table, marked(sight.space))
    totals[21] = prospect(sight, held) / 2
    totals[22] = 4 * prospects.random_gain(table, sight.hand_size)
    totals[23], totals[24] = 2 * table[LOSS], 2 * table[LOSS + 1]
    for kind in range(KIND_COUNT):
        totals[25] += table[GAIN + kind] * (sight.known_deck[kind] > 0)


@compiled
def _describe_action(
    sight: LaborsSight, players: int, action: int, held: int, table: Array, out: Array
) -> None:
    space_out, rival_out = out[_CARD:], out[_CARD + _SPACE :]
    kind, others_held = -1, held
    if action < OPPONENT or action == TRAVEL:
        space = ROUTE[marked(sight.space)] if action == TRAVEL else action - MOVE
        _describe_space(sight, players, space, held, table, space_out)
        victim = occupant(sight, players, space)
        if victim >= 0:
            _describe_rival(sight, sight.opponents[victim], held, table, rival_out)
        elif space == Space.GREECE:
            kind = marked(sight.discard_top)
        else:
            kind = card_at(sight.known_deck, 0)
    elif action < DRAW:
        _describe_rival(sight, sight.opponents[action - OPPONENT], held, table, rival_out)
    elif action == DRAW:
        _describe_space(sight, players, marked(sight.space), held, table, space_out)
        kind = card_at(sight.known_deck, 0)
    elif action == TAKE_DISCARD:
        kind = marked(sight.discard_top)
    elif action < KEEP:
        kind = action - DISCARD
        others_held = without(sight.hand, held, kind)
    elif action < ADVENTURE:
        kind = action - KEEP
    elif action == ADVENTURE:
        for paid in range(KIND_COUNT):
            if sight.adventure[paid]:
                _describe_card(sight, players, paid, without(sight.hand, held, paid), out)
    elif action != PASS:
        space_out[0] = POINTS[action - LABOR] / 5
    if kind >= 0:
        _describe_card(sight, players, kind, others_held, out)


@implements(hooks.describe, SIGHT)
def describe(
    sight: LaborsSight, players: int, actions: Array, summary: Array, features: Array
) -> None:
    held = kinds_held(sight.hand)
    table = features[len(actions)]
    prospects.tabulate(sight, players, held, table)
    _summarize(sight, players, held, table, summary)
    for index in range(len(actions)):
        _describe_action(sight, players, actions[index], held, table, features[index])
