"""What the value network is told about the end of a Labors turn. It is part of twelve-policy 1.

Every feature is a count or a flag that follows from the rules. None says what anything is worth.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.card_counting import known_depth, unknown_cards, unplaced
from twelve.agents.features.categorical import CategoricalSet, categorical, joined
from twelve.agents.labors.reading import missing
from twelve.envs.core.sight import FIRST_PLACE
from twelve.envs.core.state import LOOK_DEPTH, NOBODY, Rules
from twelve.envs.jit.compiled import Array, implements, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.jit.records import fill, sum_of
from twelve.envs.jit.words import count_bits
from twelve.envs.labors.cards import (
    KIND_COUNT,
    LABOR_COUNT,
    LOCATION,
    NEED_BITS,
    PAYMENT,
    POINTS,
    ROUTE,
    SPACE_COUNT,
    TIER_SIZE,
    Space,
)
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsSight
from twelve.envs.labors.state import MAX_PLAYERS, MAX_REVEALED, NextMove

_RIVALS, _MOVES = MAX_PLAYERS - 1, len(NextMove)
_WAYS = 14  # see `_way`
_SUBSETS = 64  # of a Labor's needs
_TOP_CARDS = 3  # of the known deck


class ValueFeatures(Record):
    """A first fact with one case more than expected has case 0 for "there is none"."""

    kinds: Array = categorical(
        "Kind, copies held, unplaced, known with a rival", KIND_COUNT, 4, 3, 2, each=KIND_COUNT
    )
    to_come: Array = categorical(
        "Hidden Labor, cards lacking, in the next tier", LABOR_COUNT + 1, 7, 2, each=LABOR_COUNT
    )
    # For each revealed Labor. Its rival is the one who is known to lack the fewest cards.
    needs_held: Array = categorical(
        "Labor, needs held", LABOR_COUNT + 1, _SUBSETS, each=MAX_REVEALED
    )
    race: Array = categorical(
        "Points, cards lacking, the rival's, the pile has one", 5, 5, 5, 2, each=MAX_REVEALED
    )
    supply: Array = categorical(
        "Cards lacking, none unplaced, known with rivals, deck size", 6, 3, 3, 4, each=MAX_REVEALED
    )
    scarcity: Array = categorical(
        "Cards lacking, copies of the scarcest, tier, deck size", 6, 5, 2, 4, each=MAX_REVEALED
    )
    way: Array = categorical(
        "Labor, cards lacking, the way there", LABOR_COUNT + 1, 3, _WAYS, each=MAX_REVEALED
    )
    windfall: Array = categorical(
        "Cards lacking, one on the pile, one on the deck, spares", 6, 2, 4, 3, each=MAX_REVEALED
    )
    rival_needs: Array = categorical(
        "Labor, needs that the rival holds", LABOR_COUNT + 1, _SUBSETS, each=MAX_REVEALED
    )
    rival_way: Array = categorical(
        "The rival's cards lacking, way, unknown cards, tier", 5, _WAYS, 5, 2, each=MAX_REVEALED
    )
    nearest: int = categorical(
        "Cards lacking for the nearest Labor, the next, room in hand", 5, 5, 4
    )
    pawn: int = categorical("Space, next move", SPACE_COUNT, _MOVES)
    hand: int = categorical("Room in hand, spare cards, next move", 8, 3, _MOVES)
    adventure: int = categorical(
        "Its needs, cards lacking, a rival's, the way there", 3, 3, 3, _WAYS
    )
    adventure_needs: Array = categorical(
        "A kind that it needs, copies held", KIND_COUNT + 1, 3, each=2
    )
    adventures_left: int = categorical(
        "Whether the top one is new, Adventures left in fours", 2, 12
    )
    top_discard: int = categorical("Kind, held, known with a rival", KIND_COUNT + 1, 2, 2)
    top_cards: Array = categorical(
        "Kind, place, held", KIND_COUNT + 1, _TOP_CARDS, 2, each=_TOP_CARDS
    )
    look: int = categorical("Whether the deck was just seen, cards known before", 2, LOOK_DEPTH + 1)
    deck: int = categorical("The deck's size in sixes", 13)
    standing: int = categorical("Labors left, lead over the best rival from -14", 4, 29)
    stage: int = categorical("Players, Labors left", _RIVALS, LABOR_COUNT + 1)
    rival_hand: Array = categorical("Cards, unknown cards", 10, 9, each=_RIVALS)
    rival_pawn: Array = categorical("Space, next move", SPACE_COUNT + 1, _MOVES, each=_RIVALS)
    meeting: Array = categorical(
        "Place at the table, its way here, the way to it", MAX_PLAYERS, 7, 7, each=_RIVALS
    )


VALUE_FEATURES = CategoricalSet(ValueFeatures)


def _subsets(first_kind: int) -> Array:
    """By Labor and by eight bits of kinds held: a bit for each of its needs that is among them."""
    kinds = PAYMENT[:LABOR_COUNT, None, :] - first_kind
    is_held = np.arange(256)[:, None] >> np.clip(kinds, 0, 7) & (kinds >= 0) & (kinds < 8)
    return np.asarray(is_held @ (1 << np.arange(PAYMENT.shape[1])), np.uint8)


_LOW_SUBSETS, _HIGH_SUBSETS = _subsets(0), _subsets(8)


@inlined
def _subset(held: int, labor: int) -> int:
    return int(_LOW_SUBSETS[labor, held & 255] | _HIGH_SUBSETS[labor, held >> 8])


@inlined
def _lowest(bits: int) -> int:
    """The index of the lowest bit that is set, or -1."""
    return count_bits((bits & -bits) - 1) if bits else NOBODY


@inlined
def _pawn(space: Array, next_move: Array) -> int:
    """A pawn's space and next move as one case."""
    case = 0
    for index in range(SPACE_COUNT):
        case += _MOVES * index * int(space[index])
    for index in range(_MOVES):
        case += index * int(next_move[index])
    return case


def _reach(space: int, how: int, goal: int) -> int:
    if how == NextMove.TRAVEL:
        return 3 if ROUTE[space] == goal else 4 if ROUTE[ROUTE[space]] == goal else 5
    return 6 if space == goal else how


_REACH = np.array(
    [[_reach(space, how, goal) for goal in Space] for space in Space for how in NextMove]
)


@inlined
def _way(pawn: int, goal: int, occupied: int) -> int:
    """How a pawn's next move stands toward a space, and whether a pawn is there."""
    return 2 * int(_REACH[pawn, goal]) + (occupied >> goal & 1)


@implements(hooks.describe_ending, SIGHT)
def describe_ending(
    sight: LaborsSight, before: LaborsSight, rules: Rules, out: ValueFeatures
) -> None:
    rivals, pawn = int(rules.players) - 1, _pawn(sight.space, sight.next_move)
    occupied, rivals_hold, best_points = 1 << pawn // _MOVES, 0, 0
    # Sixteen bits for each rival, which keeps this function free of scratch arrays.
    their_kinds = their_pawns = their_unknowns = 0
    for index in range(rivals):
        rival = sight.opponents[index]
        theirs, their_pawn = kinds_held(rival.known_hand), _pawn(rival.space, rival.next_move)
        unknown = unknown_cards(rival)
        their_kinds |= theirs << 16 * index
        their_pawns |= their_pawn << 16 * index
        their_unknowns |= unknown << 16 * index
        occupied, rivals_hold = occupied | 1 << their_pawn // _MOVES, rivals_hold | theirs
        best_points = max(best_points, int(rival.points))
        out.rival_hand[index] = joined(1 + min(int(rival.hand_size), 8), unknown, 9)
        out.rival_pawn[index] = _MOVES + their_pawn
        meeting = joined(1 + index, _REACH[their_pawn, pawn // _MOVES], 7)
        out.meeting[index] = joined(meeting, _REACH[pawn, their_pawn // _MOVES], 7)

    held = spare = gone = one_left = two_left = three_left = 0
    for kind in range(KIND_COUNT):
        copies, left = int(sight.hand[kind]), unplaced(sight, rules, kind)
        held, spare = held | (copies > 0) << kind, spare | (copies > 1) << kind
        gone, one_left = gone | (left <= 0) << kind, one_left | (left <= 1) << kind
        two_left, three_left = two_left | (left <= 2) << kind, three_left | (left <= 3) << kind
        case = joined(joined(kind, copies, 4), left, 3)
        out.kinds[kind] = joined(case, rivals_hold >> kind & 1, 2)

    is_uncovered = sum_of(sight.discard) < sum_of(before.discard)
    on_pile = 0 if is_uncovered else kinds_held(sight.discard_top)
    case = joined(1 + _lowest(on_pile), held & on_pile != 0, 2)
    out.top_discard = joined(case, rivals_hold & on_pile != 0, 2)

    has_looked = known_depth(sight) > known_depth(before)
    depth = min(known_depth(sight), known_depth(before))
    out.look = joined(has_looked, depth, LOOK_DEPTH + 1)
    fill(out.top_cards, 0)
    on_top = near_top = further_down = 0
    for place in range(depth):
        card = 0
        for kind in range(KIND_COUNT):
            card |= (int(sight.known_deck[kind]) & FIRST_PLACE >> place != 0) << kind
        on_top, near_top = on_top | card * (place == 0), near_top | card * (place < _TOP_CARDS)
        further_down |= card
        if place < _TOP_CARDS:
            case = joined(1 + _lowest(card), place, _TOP_CARDS)
            out.top_cards[place] = joined(case, held & card != 0, 2)

    revealed = hidden = 0
    for labor in range(LABOR_COUNT):
        revealed |= int(sight.labors[labor] & before.labors[labor]) << labor
        hidden |= (1 - int(before.labors[labor] | sight.labors_done[labor])) << labor
    hidden *= int(sight.labors_left) > count_bits(revealed)
    for labor in range(LABOR_COUNT):
        is_next = (labor < TIER_SIZE) | (hidden % (1 << TIER_SIZE) == 0)
        case = joined(joined(1 + labor, missing(held, labor), 7), is_next, 2)
        out.to_come[labor] = case * (hidden >> labor & 1)

    deck, nearest, second = int(sight.deck_size) // 16, 4, 4
    for slot in range(MAX_REVEALED):
        if revealed == 0:
            out.needs_held[slot] = out.race[slot] = out.supply[slot] = out.scarcity[slot] = 0
            out.way[slot] = out.windfall[slot] = out.rival_needs[slot] = out.rival_way[slot] = 0
            continue
        labor = _lowest(revealed)
        revealed &= revealed - 1
        lacking, is_hard = NEED_BITS[labor] & ~held, labor >= TIER_SIZE
        lacks, shift = min(count_bits(lacking), 4), 0
        nearest, second = min(nearest, lacks), min(second, max(nearest, lacks))
        for index in range(1, rivals):
            if missing(their_kinds >> 16 * index, labor) < missing(their_kinds >> shift, labor):
                shift = 16 * index
        theirs = their_kinds >> shift & 0xFFFF
        rival_lacks = missing(theirs, labor)
        out.needs_held[slot] = joined(1 + labor, _subset(held, labor), _SUBSETS)
        case = joined(joined(POINTS[labor] - 2, lacks, 5), rival_lacks, 5)
        out.race[slot] = joined(case, NEED_BITS[labor] & ~theirs & on_pile != 0, 2)
        case = joined(1 + lacks, count_bits(lacking & gone), 3)
        out.supply[slot] = joined(joined(case, count_bits(lacking & rivals_hold), 3), deck, 4)
        scarcest = int(lacking & gone == 0) + int(lacking & one_left == 0)
        scarcest += int(lacking & two_left == 0) + int(lacking & three_left == 0)
        out.scarcity[slot] = joined(joined(joined(1 + lacks, scarcest, 5), is_hard, 2), deck, 4)
        way = _way(pawn, LOCATION[labor], occupied)
        out.way[slot] = joined(joined(1 + labor, lacks, 3), way, _WAYS)
        on_deck = int(lacking & on_top != 0) + int(lacking & near_top != 0)
        on_deck += int(lacking & further_down != 0)
        case = joined(joined(1 + lacks, lacking & on_pile != 0, 2), on_deck, 4)
        out.windfall[slot] = joined(case, count_bits(NEED_BITS[labor] & spare), 3)
        out.rival_needs[slot] = joined(1 + labor, _subset(theirs, labor), _SUBSETS)
        way = _way(their_pawns >> shift & 0xFFFF, LOCATION[labor], occupied)
        case = joined(
            joined(1 + min(rival_lacks, 3), way, _WAYS), their_unknowns >> shift & 0xFFFF, 5
        )
        out.rival_way[slot] = joined(case, is_hard, 2)

    is_new = sight.adventures_left != before.adventures_left
    needs, rival_lacks = 0 if is_new else kinds_held(sight.adventure), 2
    for index in range(rivals):
        rival_lacks = min(rival_lacks, count_bits(needs & ~(their_kinds >> 16 * index)))
    case = joined(joined(count_bits(needs), count_bits(needs & ~held), 3), rival_lacks, 3)
    out.adventure = joined(case, _way(pawn, Space.MEDITERRANEAN, occupied), _WAYS)
    for slot in range(2):
        kind = _lowest(needs)
        out.adventure_needs[slot] = joined(1 + kind, int(sight.hand[kind]), 3) if needs else 0
        needs &= needs - 1
    out.adventures_left = joined(is_new, (int(sight.adventures_left) + 3) // 4, 12)

    room, left = max(int(rules.hand_limit) - int(sight.hand_size), 0), int(sight.labors_left)
    out.nearest = joined(joined(nearest, second, 5), room, 4)
    out.pawn = pawn
    case = joined(min(room, 7), int(sight.hand_size) - count_bits(held), 3)
    out.hand = joined(case, pawn % _MOVES, _MOVES)
    out.deck = min(int(sight.deck_size) // 6, 12)
    out.standing = joined(min(left, 4) - 1, int(sight.points) - best_points + 14, 29)
    out.stage = joined(rivals - 1, left, LABOR_COUNT + 1)
