"""What a Labors hand is likely to score, and what drawing would add, judged from a sight."""

import numpy as np

from twelve.agents.features.card_counting import unknown_cards, unplaced
from twelve.agents.labors.inputs import Prospects
from twelve.agents.labors.reading import adventure_points, occupant, without
from twelve.envs.core.sight import card_at, marked
from twelve.envs.core.state import Rules
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import compiled, inlined
from twelve.envs.jit.words import count_bits, nonzero_bits
from twelve.envs.labors.cards import (
    COPIES,
    KIND_COUNT,
    LOCATION,
    NEED_BITS,
    POINTS,
    ROUTE,
    SPACE_COUNT,
    Space,
)
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import LaborsOpponent, LaborsSight

# The constants estimate the points that come next in greedy's games. They are part of
# twelve-policy 1 and cannot move; benchmarks/fit_constants.py fits them afresh for comparison.
# A Labor's likelihood is indexed by effort: 2 for each card lacking, or 3 if the card is rare.
LIKELIHOOD = np.array(
    [0.64, 0.0, 0.29, 0.21, 0.16, 0.12, 0.085, 0.063, 0.045, 0.03, 0.018] + [0.01] * 8
)
RARE_KINDS = int((COPIES == 4) @ (1 << np.arange(KIND_COUNT)))
BEST_SHARE = 0.85  # only one Labor at a time can be chased
ADVENTURE_SHARE = 0.22
ARRIVING = 0.23  # for each point of a Labor that can be paid and reached next turn

# By space and die.
_AHEAD = np.add.outer(range(SPACE_COUNT), range(1, 7)) % SPACE_COUNT
_BEHIND = np.subtract.outer(range(SPACE_COUNT), range(1, 7)) % SPACE_COUNT


@compiled
def expected_points(held: int, labor: int) -> float:
    lacking = NEED_BITS[labor] & ~held
    return float(
        POINTS[labor] * LIKELIHOOD[2 * count_bits(lacking) + count_bits(lacking & RARE_KINDS)]
    )


@inlined
def revealed(sight: LaborsSight) -> int:
    """A bit for each revealed Labor."""
    return nonzero_bits(sight.labors)


@compiled
def prospect(sight: LaborsSight, held: int) -> float:
    """Points to be expected from these kinds."""
    best = total = 0.0
    for labor in each_bit(revealed(sight)):
        expected = expected_points(held, labor)
        best, total = max(best, expected), total + expected
    return (
        BEST_SHARE * best
        + (1 - BEST_SHARE) * total
        + ADVENTURE_SHARE * adventure_points(sight, held)
    )


@compiled
def _tabulate_kinds(sight: LaborsSight, held: int, table: Prospects) -> None:
    """Only a kind that a revealed Labor or the top Adventure needs can change the prospect."""
    now, needed = prospect(sight, held), kinds_held(sight.adventure)
    for labor in each_bit(revealed(sight)):
        needed |= NEED_BITS[labor]
    for kind in each_bit(needed & ~held):
        table.gain[kind] = prospect(sight, held | 1 << kind) - now
        table.useful |= int(table.gain[kind] > 0) << kind
    free = count_bits(held & ~needed)
    cheapest, second = 0.0 if free > 0 else 3.0, 0.0 if free > 1 else 3.0
    if free < 2:
        for kind in each_bit(held & needed):
            loss = now - prospect(sight, without(sight.hand, held, kind))
            cheapest, second = min(cheapest, loss), min(second, max(cheapest, loss))
    table.loss[0], table.loss[1] = cheapest, second


@compiled
def _tabulate_draws(sight: LaborsSight, rules: Rules, table: Prospects) -> None:
    unseen = 1e-6
    for kind in range(KIND_COUNT):
        table.chance[kind] = table.unseen[kind] = copies = unplaced(sight, rules, kind)
        unseen += copies
    for kind in range(KIND_COUNT):
        table.chance[kind] /= unseen
    for kind in each_bit(table.useful):
        for crowding in range(3):
            gain = net_gain(table, kind, int(table.hand_limit) - 1 + crowding)
            table.random_gain[crowding] += table.chance[kind] * gain
    is_any_known = nonzero_bits(sight.known_deck) != 0
    for place in range(3):
        table.deck[place] = card_at(sight.known_deck, place) if is_any_known else -1


@compiled
def tabulate(sight: LaborsSight, rules: Rules, held: int, table: Prospects) -> None:
    table.hand_limit = rules.hand_limit
    table.space, table.discard_top = marked(sight.space), marked(sight.discard_top)
    _tabulate_kinds(sight, held, table)
    _tabulate_draws(sight, rules, table)
    _tabulate_landings(sight, int(rules.players), held, table)
    table.next_roll = next_roll_worth(table, table.space)


@inlined
def _crowding(table: Prospects, cards_held: int) -> int:
    """0 while the hand has room, 1 at its limit and 2 beyond."""
    return min(max(int(cards_held) - int(table.hand_limit) + 1, 0), 2)


@inlined
def net_gain(table: Prospects, kind: int, cards_held: int) -> float:
    """A card's gain, less what the hand limit would then cost."""
    crowding = _crowding(table, cards_held)
    cost = table.loss[crowding - 1] if crowding else 0.0
    return float(max(table.gain[kind] - cost, 0.0))


@inlined
def random_gain(table: Prospects, cards_held: int) -> float:
    return float(table.random_gain[_crowding(table, cards_held)])


@inlined
def draw_gain(table: Prospects, place: int, cards_held: int) -> float:
    kind = table.deck[place]
    return net_gain(table, kind, cards_held) if kind >= 0 else random_gain(table, cards_held)


@compiled
def _best_of_three(table: Prospects, cards_held: int) -> float:
    if table.deck[1] >= 0:
        first, second = draw_gain(table, 0, cards_held), draw_gain(table, 1, cards_held)
        return max(first, second, draw_gain(table, 2, cards_held))
    total = 0.0
    for kind in each_bit(table.useful):
        better = 0.0
        for other in each_bit(table.useful):
            difference = table.gain[other] - table.gain[kind]
            better += table.chance[other] * (
                (difference > 0) | ((difference == 0) & (other < kind))
            )
        is_best = (1 - better) ** 3 - (1 - better - table.chance[kind]) ** 3
        total += is_best * net_gain(table, kind, cards_held)
    return total


@inlined
def _space_gain(table: Prospects, space: int, cards: int) -> float:
    """What the cards to be had on an empty space would add."""
    if space == Space.MOUNT_OLYMPUS:
        return draw_gain(table, 0, cards) + draw_gain(table, 1, cards + 1)
    if space == Space.BLACK_SEA:
        gains = draw_gain(table, 0, cards - 1) + draw_gain(
            table, 1, cards + (cards >= table.hand_limit)
        )
        return gains - (float(table.loss[0]) if cards else 0.0)
    if space == Space.ITALY:
        return _best_of_three(table, cards)
    if space == Space.GREECE and table.discard_top >= 0:
        return max(draw_gain(table, 0, cards), net_gain(table, table.discard_top, cards))
    is_barren = space == Space.MYCENAE or space == Space.DELPHI or space == Space.CRETE
    return 0.0 if is_barren or space == Space.MEDITERRANEAN else draw_gain(table, 0, cards)


@compiled
def theft_gain(sight: LaborsSight, table: Prospects, victim: LaborsOpponent) -> float:
    total, unknown = 0.0, unknown_cards(victim)
    for kind in each_bit(kinds_held(victim.known_hand) & table.useful):
        total += victim.known_hand[kind] * net_gain(table, kind, sight.hand_size)
    return (total + unknown * random_gain(table, sight.hand_size)) / max(int(victim.hand_size), 1)


@compiled
def _tabulate_landings(sight: LaborsSight, players: int, held: int, table: Prospects) -> None:
    payable = occupied = 0
    for labor in each_bit(revealed(sight)):
        payable |= int(NEED_BITS[labor] & ~held == 0) << labor
    for space in range(SPACE_COUNT):
        worth = _space_gain(table, space, int(sight.hand_size))
        if space == Space.MEDITERRANEAN:
            worth += (1 - ADVENTURE_SHARE) * adventure_points(sight, held)
        for labor in each_bit(payable):
            if LOCATION[labor] == space:
                worth = max(worth, (1 - LIKELIHOOD[0]) * POINTS[labor])
            elif space == Space.MYCENAE or ROUTE[space] == LOCATION[labor]:
                worth = max(worth, ARRIVING * POINTS[labor])
        table.landing[space] = max(worth, 0.19) if space == Space.MYCENAE else worth
    for index in range(players - 1):
        occupied |= nonzero_bits(sight.opponents[index].space)
    for space in each_bit(occupied):
        victim = sight.opponents[occupant(sight, players, space)]
        harm = 0.04 * victim.hand_size / (players - 1)
        table.landing[space] = theft_gain(sight, table, victim) + harm


@compiled
def next_roll_worth(table: Prospects, space: int) -> float:
    """Every other space is one roll away, but which two a roll offers depends on `space`."""
    total = 0.0
    for die in range(6):
        total += max(table.landing[_AHEAD[space, die]], table.landing[_BEHIND[space, die]])
    return total / 6
