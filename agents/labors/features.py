"""Computing the scorer network's inputs in Labors. inputs.py says what each one means.

The scorer rates each legal action. Its inputs come from the seat's sight (its observation) alone,
and their number does not depend on the player count, so one network can play at any. `held` is a
bit set of the kinds of card in a hand. Labors and Adventures are tasks that score points, and are
paid for with cards on certain spaces of the board. A hand's prospect is the points that
prospects.py expects it to score.

The constant factors scale each feature to a size of about 1. Stored policies rely on them. Adding
or multiplying by a boolean, in place of an `if`, avoids a branch that would be mispredicted.
"""

from collections.abc import Sequence

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors.inputs import (
    ActionFeatures,
    CardFeatures,
    OpponentFeatures,
    Prospects,
    SpaceFeatures,
    Summary,
)
from twelve.agents.labors.prospects import (
    fill_prospects,
    next_roll_worth,
    prospect,
    random_gain,
    revealed_labors,
    theft_gain,
)
from twelve.agents.labors.reading import (
    IS_RARE,
    adventure_points,
    cards_lacking,
    held_without,
    occupant,
)
from twelve.envs.core.sight import marked
from twelve.envs.core.state import Rules
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.jit.words import count_bits, nonzero_bits
from twelve.envs.labors.cards import (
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

# A hand's nearness to a Labor, indexed by the number of cards that it lacks.
_NEARNESS = np.array([1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01])
_LABOR_BITS = 1 << np.arange(LABOR_COUNT)


def _labors_within_two_routes(space: int) -> int:
    """Return a bit set of the Labors on `space`, or one or two routes away from it.

    A route is a shortcut, by which the pawn may travel to `ROUTE[space]` next turn. That entry is
    -1 for a space without a route.
    """
    one_away = ROUTE[space]
    two_away = ROUTE[one_away] if one_away >= 0 else -1
    return int(np.isin(LOCATION[:LABOR_COUNT], [space, one_away, two_away]) @ _LABOR_BITS)


# Bit sets of Labors: for each kind those that need it, and for each space those close to it.
_LABORS_THAT_NEED = NEEDS[:LABOR_COUNT].T @ _LABOR_BITS
_LABORS_CLOSE_TO = np.array([_labors_within_two_routes(space) for space in Space])


@compiled
def _describe_card(
    sight: LaborsSight,
    players: int,
    kind: int,
    others_held: int,
    prospects: Prospects,
    features: CardFeatures,
) -> None:
    """Describe what a card of `kind` adds to a hand that has the kinds in `others_held`.

    The features are added to, so an action that pays two cards gets the sum for both.
    """
    is_spare = others_held >> kind & 1
    features.is_spare += is_spare
    for labor in each_bit(_LABORS_THAT_NEED[kind] & ~nonzero_bits(sight.labors_done)):
        lacking = cards_lacking(others_held, labor)
        if is_spare:
            features.spare_uses += 0.25 if sight.labors[labor] else 0.1
        elif sight.labors[labor]:  # the Labor is revealed
            features.serves[min(lacking, 4) - 1] += POINTS[labor] / 5
            features.completes_here += lacking == 1 and sight.space[LOCATION[labor]] == 1
            for index in range(players - 1):
                opponent_held = kinds_held(sight.opponents[index].known_hand)
                may_lack_it = opponent_held >> kind & 1 == 0
                features.rivals_need += may_lack_it * _NEARNESS[cards_lacking(opponent_held, labor)]
        else:
            features.serves_easy += 2 * _NEARNESS[lacking] * (labor < TIER_SIZE)
            features.serves_hard += 2 * _NEARNESS[lacking] * (labor >= TIER_SIZE)
    held = others_held | 1 << kind
    features.adventure_gain += adventure_points(sight, held) - adventure_points(sight, others_held)
    features.adventure_needs += sight.adventure[kind] * (1 - is_spare)
    features.unseen += prospects.unplaced[kind] / 4
    features.on_deck += sight.known_deck[kind] / 64  # 1 on top, 1/2 next, and so on
    features.is_rare_spare += is_spare * IS_RARE[kind]
    features.prospect_gain += 2 * (prospect(sight, held) - prospect(sight, others_held))


@compiled
def _describe_space(
    sight: LaborsSight,
    players: int,
    space: int,
    held: int,
    prospects: Prospects,
    features: SpaceFeatures,
) -> None:
    """Describe what the seat would find on `space`, and at the end of its route."""
    route_end = ROUTE[space]
    has_route = route_end >= 0
    top_discard = prospects.discard_top
    can_take_discard = space == Space.GREECE and top_discard >= 0
    for labor in each_bit(revealed_labors(sight) & _LABORS_CLOSE_TO[space]):
        lacking = cards_lacking(held, labor)
        if LOCATION[labor] == space:
            if lacking == 1:
                for kind in each_bit(NEED_BITS[labor] & ~held):
                    features.draw_completes += prospects.draw_probability[kind] * POINTS[labor]
            if lacking <= 2:
                features.labors_there[lacking] += POINTS[labor] / 5
            if can_take_discard:
                features.discard_completes += cards_lacking(held | 1 << top_discard, labor) == 0
            for index in range(players - 1):
                opponent_held = kinds_held(sight.opponents[index].known_hand)
                features.rivals_near += _NEARNESS[cards_lacking(opponent_held, labor)]
        elif LOCATION[labor] == route_end and lacking <= 1:
            features.labors_down_route[lacking] += POINTS[labor] / 5
        elif has_route and LOCATION[labor] == ROUTE[route_end] and lacking == 0:
            features.labors_two_routes_on += POINTS[labor] / 5
    if space == Space.MEDITERRANEAN or route_end == Space.MEDITERRANEAN:
        features.adventure_there = adventure_points(sight, held)
    features.is_occupied = occupant(sight, players, space) >= 0
    features.landing = 3 * min(prospects.landing[space], 1.0)
    features.next_roll_gain = 8 * (next_roll_worth(prospects, space) - prospects.next_roll)
    features.route_landing = prospects.landing[route_end] if has_route else 0.0
    features.route_is_occupied = has_route and occupant(sight, players, route_end) >= 0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        is_travelling = opponent.next_move[NextMove.TRAVEL] == 1
        features.rivals_bound += is_travelling and ROUTE[marked(opponent.space)] == space


@compiled
def _describe_opponent(
    sight: LaborsSight,
    opponent: LaborsOpponent,
    held: int,
    prospects: Prospects,
    features: OpponentFeatures,
) -> None:
    """Describe an opponent as a competitor, and as the victim of a theft."""
    opponent_held = kinds_held(opponent.known_hand)
    features.rival_cards = opponent.hand_size / 7
    # In compiled code this difference of bytes is unsigned, so a deficit wraps around and the
    # feature is 1. Stored policies were trained on that.
    features.rival_lead = np.tanh((int(opponent.points) - int(sight.points)) / 10)
    features.rival_moves_freely = opponent.next_move[NextMove.ANY_EMPTY]
    features.rival_travels = opponent.next_move[NextMove.TRAVEL]
    features.rival_adventure = adventure_points(sight, opponent_held)
    features.rival_kinds = count_bits(opponent_held) / 7
    features.rival_prospect = prospect(sight, opponent_held) / 2
    features.theft_gain = 3 * theft_gain(sight, prospects, opponent)
    features.rival_is_full = opponent.hand_size >= prospects.hand_limit
    hand_size = max(int(opponent.hand_size), 1)
    for labor in each_bit(revealed_labors(sight)):
        opponent_lacking = cards_lacking(opponent_held, labor)
        features.rival_nearness += _NEARNESS[opponent_lacking]
        if opponent_lacking <= 2:
            features.rival_labors[opponent_lacking] += POINTS[labor] / 5
        worth_stealing = cards_lacking(held, labor) - cards_lacking(held | opponent_held, labor)
        features.rival_has_needs += worth_stealing / hand_size


@compiled
def _summarize(
    sight: LaborsSight, players: int, held: int, prospects: Prospects, summary: Summary
) -> None:
    for phase in range(len(summary.phase)):
        summary.phase[phase] = sight.phase[phase]
    summary.players = (players - 2) / 2
    summary.space[prospects.space] = 1
    summary.next_roll = 3 * prospects.next_roll

    # Describe the hand and the deck.
    for kind in range(KIND_COUNT):
        summary.holds[kind] = min(sight.hand[kind], 1) + 0.25 * (sight.hand[kind] > 1)
        summary.adventure[kind] = sight.adventure[kind]
    summary.hand_size = sight.hand_size / 7
    summary.is_full = sight.hand_size >= prospects.hand_limit
    summary.kinds_held = count_bits(held) / 7
    summary.prospect = prospect(sight, held) / 2
    summary.losses[0] = 2 * prospects.loss[0]
    summary.losses[1] = 2 * prospects.loss[1]
    summary.deck_size = sight.deck_size / 43
    summary.knows_top = prospects.top_cards[0] >= 0
    summary.draw_gain = 4 * random_gain(prospects, sight.hand_size)
    for kind in each_bit(nonzero_bits(sight.known_deck)):
        summary.known_deck_gain += prospects.gain[kind]

    # Describe the Labors and the Adventures.
    points_left = 0
    for labor in range(LABOR_COUNT):
        is_left = 1 - int(sight.labors_done[labor])
        summary.labor_status[labor] = 0.4 * is_left
        points_left += is_left * POINTS[labor]
    for labor in each_bit(revealed_labors(sight)):
        lacking = cards_lacking(held, labor)
        summary.labor_status[labor] = 1
        summary.labor_nearness[labor] = 2 * _NEARNESS[lacking]
        if lacking <= 3:
            summary.labors_by_lack[lacking] += POINTS[labor] / 5
    summary.points_left = points_left / 27
    summary.is_last_labor = sight.labors_left == 1
    summary.adventures_left = sight.adventures_left / 21
    summary.has_no_adventure = sight.adventures_left == 0
    summary.adventure_points = adventure_points(sight, held)

    # Describe the opponents, and the race for points.
    leader = 0
    opponents_points = 0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        opponents_points += int(opponent.points)
        if opponent.points > sight.opponents[leader].points:
            leader = index
        opponent_prospect = prospect(sight, kinds_held(opponent.known_hand))
        summary.rivals_prospect += opponent_prospect / (2 * (players - 1))
        summary.rivals_in_greece += opponent.space[Space.GREECE]
        summary.rivals_at_sea += opponent.space[Space.MEDITERRANEAN]
    _describe_opponent(sight, sight.opponents[leader], held, prospects, summary)
    # This difference is unsigned too, so a deficit makes `summary.lead` 1. Adding the signed
    # `points_left` undoes the wrap-around.
    lead = int(sight.points) - int(sight.opponents[leader].points)
    summary.lead = np.tanh(lead / (2 + 2 * np.sqrt(points_left)))
    summary.out_of_reach = np.tanh((lead + points_left) / 3) - 1
    summary.mean_lead = (int(sight.points) - opponents_points / (players - 1)) / 20


@compiled
def _describe_action(
    sight: LaborsSight,
    players: int,
    action: int,
    held: int,
    prospects: Prospects,
    features: ActionFeatures,
) -> None:
    """Describe the space, the opponent and the card that an action involves, if it has them.

    The actions of one type have consecutive numbers, and each member of `Action` is the first of
    its type. So each `action < Action.X` below selects the type that comes just before X.
    """
    kind = -1  # of the card that the action would gain or give up, if that is known
    others_held = held
    if action < Action.OPPONENT or action == Action.TRAVEL:  # move now, or travel next turn
        space = ROUTE[prospects.space] if action == Action.TRAVEL else action - Action.MOVE
        _describe_space(sight, players, space, held, prospects, features)
        victim = occupant(sight, players, space)
        if victim >= 0:
            _describe_opponent(sight, sight.opponents[victim], held, prospects, features)
        elif space == Space.GREECE:
            kind = prospects.discard_top
        else:
            kind = prospects.top_cards[0]
    elif action < Action.DRAW:  # choose whom to rob
        opponent = sight.opponents[action - Action.OPPONENT]
        _describe_opponent(sight, opponent, held, prospects, features)
    elif action == Action.DRAW:
        _describe_space(sight, players, prospects.space, held, prospects, features)
        kind = prospects.top_cards[0]
    elif action == Action.TAKE_DISCARD:
        kind = prospects.discard_top
    elif action < Action.KEEP:  # discard a card
        kind = action - Action.DISCARD
        others_held = held_without(sight.hand, held, kind)
    elif action < Action.ADVENTURE:  # keep one of three drawn cards
        kind = action - Action.KEEP
    elif action == Action.ADVENTURE:
        for paid_kind in each_bit(kinds_held(sight.adventure)):
            held_after = held_without(sight.hand, held, paid_kind)
            _describe_card(sight, players, paid_kind, held_after, prospects, features)
    elif action != Action.PASS:  # complete a Labor
        features.labors_there[0] = POINTS[action - Action.LABOR] / 5
    if kind >= 0:
        _describe_card(sight, players, kind, others_held, prospects, features)


@implements(hooks.describe, SIGHT)
def describe(
    sight: LaborsSight,
    rules: Rules,
    actions: Array,
    summary: Summary,
    features: Sequence[ActionFeatures],
    prospects: Prospects,
) -> None:
    """Fill `summary` for the decision, and `features[i]` for each legal action `actions[i]`."""
    players = int(rules.players)
    held = kinds_held(sight.hand)
    fill_prospects(sight, rules, held, prospects)
    _summarize(sight, players, held, prospects, summary)
    for index in range(len(actions)):
        _describe_action(sight, players, actions[index], held, prospects, features[index])
