"""The inputs of the lookahead's value network, which judges the end of a simulated Labors turn.

The lookahead is the agent that simulates the rest of its turn before it moves. Labors and
Adventures are tasks that score points, and their needs are the kinds of card that pay for them.
Every feature is a count or a flag that follows from the rules. None says what anything is worth.
Stored policies (format twelve-policy 1) rely on them, so they must not change.

`sight` is the seat's observation at the end of the turn, and `before` is its observation where the
simulation began. The simulation only guessed the Labors, Adventures and piles that it uncovered in
between, so those are left out. A card is unplaced if it is neither discarded nor known to be in a
hand.

This code runs at every leaf of the search. So sets of kinds, spaces and Labors are bit sets, and
shifts and products of booleans take the place of branches.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.card_counting import known_depth, unknown_cards, unplaced_copies
from twelve.agents.features.categorical import CategoricalSet, categorical, joined
from twelve.agents.labors.reading import cards_lacking
from twelve.envs.core.sight import FIRST_PLACE
from twelve.envs.core.state import LOOK_DEPTH, Rules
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

_MAX_OPPONENTS = MAX_PLAYERS - 1
_NEXT_MOVES = len(NextMove)
_NEED_SUBSETS = 64  # a Labor needs up to six kinds
_TOP_CARDS = 3  # this many of the deck's known cards are described one by one

# A pawn's reach says how its next move relates to a goal space. To travel is to take a route, which
# is a shortcut from one space to another, in place of a roll. Reaches 0 to 2 are the `NextMove` of
# a pawn that stands elsewhere: a roll, a move to any empty space, or two dice. The others are:
_TRAVELS_THERE = 3
_TRAVELS_TO_A_ROUTE_THERE = 4
_TRAVELS_ELSEWHERE = 5
_STANDS_THERE = 6
_REACHES = 7
_APPROACHES = 2 * _REACHES  # an approach is a reach, and whether any pawn stands on the goal


class ValueFeatures(Record):
    """Each feature combines the facts that its text lists.

    The numbers say how many values each fact can take, and a larger count is clipped. Where a
    feature's subject may be absent, its first fact is shifted up by one and case 0 means "none".
    """

    kinds: Array = categorical(
        "A kind; copies held; copies unplaced; whether an opponent is known to hold one",
        KIND_COUNT, 4, 3, 2, repeats=KIND_COUNT,
    )  # fmt: skip
    unrevealed: Array = categorical(
        "An unrevealed Labor; cards lacking; whether its tier is the next to be revealed",
        LABOR_COUNT + 1, 7, 2, repeats=LABOR_COUNT,
    )  # fmt: skip

    # These describe each revealed Labor. Its contender is the opponent whose known cards lack the
    # fewest for it.
    needs_held: Array = categorical(
        "The Labor; which of its needs are held",
        LABOR_COUNT + 1, _NEED_SUBSETS, repeats=MAX_REVEALED,
    )  # fmt: skip
    race: Array = categorical(
        "Its points; cards lacking; the contender's; whether the top discard is one of the latter",
        5, 5, 5, 2, repeats=MAX_REVEALED,
    )  # fmt: skip
    supply: Array = categorical(
        "Cards lacking; those with no copy unplaced; those known with opponents; deck size / 16",
        6, 3, 3, 4, repeats=MAX_REVEALED,
    )  # fmt: skip
    scarcity: Array = categorical(
        "Cards lacking; unplaced copies of the scarcest; whether the Labor is hard; deck size / 16",
        6, 5, 2, 4, repeats=MAX_REVEALED,
    )  # fmt: skip
    approach: Array = categorical(
        "The Labor; cards lacking; the pawn's approach to its space",
        LABOR_COUNT + 1, 3, _APPROACHES, repeats=MAX_REVEALED,
    )  # fmt: skip
    windfall: Array = categorical(
        "Cards lacking; whether the top discard is one; how near the deck's top one is known to "
        "be; needs that are held twice",
        6, 2, 4, 3, repeats=MAX_REVEALED,
    )  # fmt: skip
    contender_needs: Array = categorical(
        "The Labor; which of its needs the contender is known to hold",
        LABOR_COUNT + 1, _NEED_SUBSETS, repeats=MAX_REVEALED,
    )  # fmt: skip
    contender_approach: Array = categorical(
        "The contender's cards lacking; its approach; its unknown cards; whether the Labor is hard",
        5, _APPROACHES, 5, 2, repeats=MAX_REVEALED,
    )  # fmt: skip

    nearest: int = categorical(
        "The fewest cards lacking for a revealed Labor; the second fewest; room in hand", 5, 5, 4
    )
    pawn: int = categorical("The pawn's space; its next move", SPACE_COUNT, _NEXT_MOVES)
    hand: int = categorical("Room in hand; duplicate cards; the next move", 8, 3, _NEXT_MOVES)
    adventure: int = categorical(
        "The top Adventure's needs; cards lacking; the fewest that an opponent lacks; the pawn's "
        "approach to the Mediterranean",
        3, 3, 3, _APPROACHES,
    )  # fmt: skip
    adventure_needs: Array = categorical(
        "A kind that the top Adventure needs; copies held", KIND_COUNT + 1, 3, repeats=2
    )
    adventures_left: int = categorical(
        "Whether the top Adventure was just uncovered; Adventures left / 4", 2, 12
    )
    top_discard: int = categorical(
        "The top discard's kind; whether it is held; whether an opponent is known to hold it",
        KIND_COUNT + 1, 2, 2,
    )  # fmt: skip
    top_cards: Array = categorical(
        "The kind of a known card in the deck; its depth; whether it is held",
        KIND_COUNT + 1, _TOP_CARDS, 2, repeats=_TOP_CARDS,
    )  # fmt: skip
    look: int = categorical(
        "Whether the seat just looked at the deck; the deck's cards known from before",
        2, LOOK_DEPTH + 1,
    )  # fmt: skip
    deck: int = categorical("Deck size / 6", 13)
    standing: int = categorical("Labors left; the lead over the best opponent, -14 to 14", 4, 29)
    stage: int = categorical("The player count; Labors left", _MAX_OPPONENTS, LABOR_COUNT + 1)

    # These describe each opponent.
    opponent_hand: Array = categorical("Its cards; its unknown ones", 10, 9, repeats=_MAX_OPPONENTS)
    opponent_pawn: Array = categorical(
        "Its space; its next move", SPACE_COUNT + 1, _NEXT_MOVES, repeats=_MAX_OPPONENTS
    )
    meeting: Array = categorical(
        "How far to the left it sits; its reach to this seat's space; this seat's reach to its",
        MAX_PLAYERS, _REACHES, _REACHES, repeats=_MAX_OPPONENTS,
    )  # fmt: skip


VALUE_FEATURES = CategoricalSet(ValueFeatures)

# One number for each opponent is packed into a single integer, which needs no scratch array.
_BITS_PER_OPPONENT = 16
_OPPONENT_MASK = (1 << _BITS_PER_OPPONENT) - 1


def _needs_held_by_byte(first_kind: int) -> Array:
    """Return a lookup of which needs of a Labor are held, for the eight kinds from `first_kind`.

    It is indexed by [Labor, those eight bits of `held`]. Bit i of an entry is the Labor's need i.
    """
    lookup = np.zeros((LABOR_COUNT, 256), np.uint8)
    every_byte = np.arange(256, dtype=np.uint8)
    for labor in range(LABOR_COUNT):
        for need, kind in enumerate(PAYMENT[labor].tolist()):
            if first_kind <= kind < first_kind + 8:
                is_held = every_byte >> (kind - first_kind) & 1
                lookup[labor] |= is_held << need
    return lookup


_NEEDS_HELD_LOW = _needs_held_by_byte(0)
_NEEDS_HELD_HIGH = _needs_held_by_byte(8)


def _reach(space: int, next_move: int, goal: int) -> int:
    if next_move != NextMove.TRAVEL:
        return _STANDS_THERE if space == goal else next_move
    if ROUTE[space] == goal:
        return _TRAVELS_THERE
    if ROUTE[ROUTE[space]] == goal:
        return _TRAVELS_TO_A_ROUTE_THERE
    return _TRAVELS_ELSEWHERE


def _all_reaches() -> Array:
    """Return every reach, indexed by [`_pawn_state`, goal]."""
    rows = []
    for space in Space:
        for next_move in NextMove:
            rows.append([_reach(space, next_move, goal) for goal in Space])
    return np.array(rows)


_REACH = _all_reaches()


@inlined
def _needs_held(held: int, labor: int) -> int:
    """Return which of a Labor's needs are in `held`, with bit i for its need i."""
    return int(_NEEDS_HELD_LOW[labor, held & 255] | _NEEDS_HELD_HIGH[labor, held >> 8])


@inlined
def _lowest_bit(bits: int) -> int:
    """Return the index of the lowest bit that is set, or -1 if there is none."""
    return count_bits((bits & -bits) - 1) if bits else -1


@inlined
def _pawn_state(space_flags: Array, next_move_flags: Array) -> int:
    """Return `space * _NEXT_MOVES + next_move`, given the two as one-hot flags."""
    state = 0
    for space in range(SPACE_COUNT):
        state += _NEXT_MOVES * space * int(space_flags[space])
    for next_move in range(_NEXT_MOVES):
        state += next_move * int(next_move_flags[next_move])
    return state


@inlined
def _approach(pawn: int, goal: int, occupied: int) -> int:
    """Combine the reach of a `_pawn_state` to the space `goal` with whether that is occupied."""
    return 2 * int(_REACH[pawn, goal]) + (occupied >> goal & 1)


@implements(hooks.describe_ending, SIGHT)
def describe_ending(
    sight: LaborsSight, before: LaborsSight, rules: Rules, features: ValueFeatures
) -> None:
    """Fill `features` for a turn that was simulated from `before` and has ended at `sight`.

    The seven steps are in one function because they share many bit sets, and because separate
    functions compile more slowly.
    """
    opponent_count = int(rules.players) - 1
    pawn = _pawn_state(sight.space, sight.next_move)

    # 1. Describe the opponents. Each `packed_` integer keeps one number for every opponent.
    space = pawn // _NEXT_MOVES
    occupied = 1 << space  # the spaces with a pawn
    packed_held = packed_pawns = packed_unknown = held_by_any = best_points = 0
    for index in range(opponent_count):
        opponent = sight.opponents[index]
        opponent_held = kinds_held(opponent.known_hand)
        opponent_pawn = _pawn_state(opponent.space, opponent.next_move)
        opponent_space = opponent_pawn // _NEXT_MOVES
        unknown = unknown_cards(opponent)

        shift = _BITS_PER_OPPONENT * index
        packed_held |= opponent_held << shift
        packed_pawns |= opponent_pawn << shift
        packed_unknown |= unknown << shift
        held_by_any |= opponent_held
        occupied |= 1 << opponent_space
        best_points = max(best_points, int(opponent.points))

        features.opponent_hand[index] = joined(1 + min(int(opponent.hand_size), 8), unknown, 9)
        features.opponent_pawn[index] = _NEXT_MOVES + opponent_pawn
        case = joined(1 + index, _REACH[opponent_pawn, space], _REACHES)
        features.meeting[index] = joined(case, _REACH[pawn, opponent_space], _REACHES)

    # 2. Describe each kind of card. Each `_left` set has the kinds with at most that many unplaced
    # copies.
    held = held_twice = none_left = up_to_one_left = up_to_two_left = up_to_three_left = 0
    for kind in range(KIND_COUNT):
        copies = int(sight.hand[kind])
        unplaced = unplaced_copies(sight, rules, kind)
        held |= (copies > 0) << kind
        held_twice |= (copies > 1) << kind
        none_left |= (unplaced <= 0) << kind
        up_to_one_left |= (unplaced <= 1) << kind
        up_to_two_left |= (unplaced <= 2) << kind
        up_to_three_left |= (unplaced <= 3) << kind
        case = joined(kind, copies, 4)
        case = joined(case, unplaced, 3)
        features.kinds[kind] = joined(case, held_by_any >> kind & 1, 2)

    # 3. Describe the discard pile and the deck.
    # If the discard pile has shrunk, its new top card is only a guess.
    has_shrunk = sum_of(sight.discard) < sum_of(before.discard)
    top_discard = 0 if has_shrunk else kinds_held(sight.discard_top)
    case = joined(1 + _lowest_bit(top_discard), held & top_discard != 0, 2)
    features.top_discard = joined(case, held_by_any & top_discard != 0, 2)

    # Cards of the deck that the seat first saw during the simulated turn are only guesses too.
    has_looked = known_depth(sight) > known_depth(before)
    known_count = min(known_depth(sight), known_depth(before))
    features.look = joined(has_looked, known_count, LOOK_DEPTH + 1)
    features.deck = min(int(sight.deck_size) // 6, 12)
    fill(features.top_cards, 0)
    on_top = near_top = in_known_deck = 0
    for depth in range(known_count):
        card = 0  # a bit set of just its kind
        for kind in range(KIND_COUNT):
            is_this_kind = int(sight.known_deck[kind]) & (FIRST_PLACE >> depth) != 0
            card |= is_this_kind << kind
        on_top |= card * (depth == 0)
        near_top |= card * (depth < _TOP_CARDS)
        in_known_deck |= card
        if depth < _TOP_CARDS:
            case = joined(1 + _lowest_bit(card), depth, _TOP_CARDS)
            features.top_cards[depth] = joined(case, held & card != 0, 2)

    # 4. Describe the unrevealed Labors. One that the simulated turn has turned up is only a guess,
    # and still counts as unrevealed.
    revealed = unrevealed = 0
    for labor in range(LABOR_COUNT):
        revealed |= int(sight.labors[labor] & before.labors[labor]) << labor
        unrevealed |= (1 - int(before.labors[labor] | sight.labors_done[labor])) << labor
    # An option can shorten the game. If no more Labors will be revealed, none counts as unrevealed.
    unrevealed *= int(sight.labors_left) > count_bits(revealed)
    # The first `TIER_SIZE` Labors are easy, and are all revealed before the hard ones.
    is_easy_tier_over = unrevealed % (1 << TIER_SIZE) == 0
    for labor in range(LABOR_COUNT):
        case = joined(1 + labor, cards_lacking(held, labor), 7)
        case = joined(case, (labor < TIER_SIZE) | is_easy_tier_over, 2)
        features.unrevealed[labor] = case * (unrevealed >> labor & 1)

    # 5. Describe each revealed Labor.
    deck_level = int(sight.deck_size) // 16
    fewest_lacking = second_fewest_lacking = 4
    for slot in range(MAX_REVEALED):
        if revealed == 0:
            features.needs_held[slot] = features.race[slot] = features.supply[slot] = 0
            features.scarcity[slot] = features.approach[slot] = features.windfall[slot] = 0
            features.contender_needs[slot] = features.contender_approach[slot] = 0
            continue
        labor = _lowest_bit(revealed)
        revealed &= revealed - 1  # clears that bit
        is_hard = labor >= TIER_SIZE
        lacking_kinds = NEED_BITS[labor] & ~held
        lacking = min(count_bits(lacking_kinds), 4)
        second_fewest_lacking = min(second_fewest_lacking, max(fewest_lacking, lacking))
        fewest_lacking = min(fewest_lacking, lacking)

        # Describe how this seat could get the cards that it lacks, and get to the Labor.
        needs_held = _needs_held(held, labor)
        features.needs_held[slot] = joined(1 + labor, needs_held, _NEED_SUBSETS)

        case = joined(1 + lacking, count_bits(lacking_kinds & none_left), 3)
        case = joined(case, count_bits(lacking_kinds & held_by_any), 3)
        features.supply[slot] = joined(case, deck_level, 4)

        scarcest_copies = (
            int(lacking_kinds & none_left == 0)
            + int(lacking_kinds & up_to_one_left == 0)
            + int(lacking_kinds & up_to_two_left == 0)
            + int(lacking_kinds & up_to_three_left == 0)
        )
        case = joined(1 + lacking, scarcest_copies, 5)
        case = joined(case, is_hard, 2)
        features.scarcity[slot] = joined(case, deck_level, 4)

        nearness_in_deck = (
            int(lacking_kinds & on_top != 0)
            + int(lacking_kinds & near_top != 0)
            + int(lacking_kinds & in_known_deck != 0)
        )
        case = joined(1 + lacking, lacking_kinds & top_discard != 0, 2)
        case = joined(case, nearness_in_deck, 4)
        features.windfall[slot] = joined(case, count_bits(NEED_BITS[labor] & held_twice), 3)

        approach = _approach(pawn, LOCATION[labor], occupied)
        case = joined(1 + labor, lacking, 3)
        features.approach[slot] = joined(case, approach, _APPROACHES)

        # Find the contender, as its shift in the packed integers, and describe it.
        shift = 0
        for index in range(1, opponent_count):
            other_shift = _BITS_PER_OPPONENT * index
            other_lacking = cards_lacking(packed_held >> other_shift, labor)
            if other_lacking < cards_lacking(packed_held >> shift, labor):
                shift = other_shift
        contender_held = packed_held >> shift & _OPPONENT_MASK
        contender_pawn = packed_pawns >> shift & _OPPONENT_MASK
        contender_unknown = packed_unknown >> shift & _OPPONENT_MASK
        contender_lacking = cards_lacking(contender_held, labor)

        needs_held = _needs_held(contender_held, labor)
        features.contender_needs[slot] = joined(1 + labor, needs_held, _NEED_SUBSETS)

        wants_top_discard = NEED_BITS[labor] & ~contender_held & top_discard != 0
        case = joined(POINTS[labor] - 2, lacking, 5)  # 3 to 6 points become 1 to 4
        case = joined(case, contender_lacking, 5)
        features.race[slot] = joined(case, wants_top_discard, 2)

        approach = _approach(contender_pawn, LOCATION[labor], occupied)
        case = joined(1 + min(contender_lacking, 3), approach, _APPROACHES)
        case = joined(case, contender_unknown, 5)
        features.contender_approach[slot] = joined(case, is_hard, 2)

    # 6. Describe the top Adventure.
    # An Adventure that the simulated turn has uncovered is only a guess.
    is_new = sight.adventures_left != before.adventures_left
    needs = 0 if is_new else kinds_held(sight.adventure)
    features.adventures_left = joined(is_new, (int(sight.adventures_left) + 3) // 4, 12)

    opponent_lacking = 2  # no Adventure needs more cards
    for index in range(opponent_count):
        opponent_held = packed_held >> _BITS_PER_OPPONENT * index
        opponent_lacking = min(opponent_lacking, count_bits(needs & ~opponent_held))
    approach = _approach(pawn, Space.MEDITERRANEAN, occupied)
    case = joined(count_bits(needs), count_bits(needs & ~held), 3)
    case = joined(case, opponent_lacking, 3)
    features.adventure = joined(case, approach, _APPROACHES)

    for slot in range(2):
        kind = _lowest_bit(needs)
        features.adventure_needs[slot] = joined(1 + kind, int(sight.hand[kind]), 3) if needs else 0
        needs &= needs - 1  # clears that bit

    # 7. Describe this seat's pawn, hand and standing.
    features.pawn = pawn
    room = max(int(rules.hand_limit) - int(sight.hand_size), 0)
    case = joined(fewest_lacking, second_fewest_lacking, 5)
    features.nearest = joined(case, room, 4)
    duplicates = int(sight.hand_size) - count_bits(held)
    case = joined(min(room, 7), duplicates, 3)
    features.hand = joined(case, pawn % _NEXT_MOVES, _NEXT_MOVES)

    labors_left = int(sight.labors_left)
    lead = int(sight.points) - best_points
    features.standing = joined(min(labors_left, 4) - 1, lead + 14, 29)
    features.stage = joined(opponent_count - 1, labors_left, LABOR_COUNT + 1)
