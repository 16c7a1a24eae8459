"""What a Labors hand is likely to score, and what drawing would add, judged from a sight."""

import numpy as np

from twelve.agents.labors.inputs import Prospects
from twelve.agents.labors.reading import adventure_points, count_bits, occupant, without
from twelve.envs.core.sight import card_at, marked
from twelve.envs.core.state import Rules
from twelve.envs.jit.compiled import compiled
from twelve.envs.labors.cards import (
    COPIES,
    KIND_COUNT,
    LABOR_COUNT,
    LOCATION,
    NEED_BITS,
    POINTS,
    ROUTE,
    SPACE_COUNT,
    Space,
)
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


@compiled
def expected_points(held: int, labor: int) -> float:
    lacking = NEED_BITS[labor] & ~held
    return float(
        POINTS[labor] * LIKELIHOOD[2 * count_bits(lacking) + count_bits(lacking & RARE_KINDS)]
    )


@compiled
def prospect(sight: LaborsSight, held: int) -> float:
    """Points to be expected from these kinds."""
    best = total = 0.0
    for labor in range(LABOR_COUNT):
        if sight.labors[labor]:
            expected = expected_points(held, labor)
            best, total = max(best, expected), total + expected
    return (
        BEST_SHARE * best
        + (1 - BEST_SHARE) * total
        + ADVENTURE_SHARE * adventure_points(sight, held)
    )


@compiled
def tabulate(sight: LaborsSight, rules: Rules, held: int, table: Prospects) -> None:
    players, table.hand_limit = int(rules.players), rules.hand_limit
    now, unseen = prospect(sight, held), 1e-6
    cheapest = second = 3.0
    for kind in range(KIND_COUNT):
        copies = int(rules.copies[kind]) - int(sight.discard[kind]) - int(sight.hand[kind])
        for index in range(players - 1):
            copies -= int(sight.opponents[index].known_hand[kind])
        table.chance[kind] = table.unseen[kind] = copies
        unseen += copies
        if sight.hand[kind] == 0:
            table.gain[kind] = prospect(sight, held | 1 << kind) - now
        else:
            loss = now - prospect(sight, without(sight.hand, held, kind))
            cheapest, second = min(cheapest, loss), min(second, max(cheapest, loss))
    for kind in range(KIND_COUNT):
        table.chance[kind] /= unseen
    table.loss[0], table.loss[1] = cheapest, second
    for space in range(SPACE_COUNT):
        table.landing[space] = _landing_worth(sight, players, held, table, space)


@compiled
def net_gain(table: Prospects, kind: int, cards_held: int) -> float:
    """A card's gain, less what the hand limit would then cost."""
    excess = int(cards_held) - int(table.hand_limit)
    cost = table.loss[min(excess, 1)] if excess >= 0 else 0.0
    return float(max(table.gain[kind] - cost, 0.0))


@compiled
def random_gain(table: Prospects, cards_held: int) -> float:
    total = 0.0
    for kind in range(KIND_COUNT):
        total += table.chance[kind] * net_gain(table, kind, cards_held)
    return total


@compiled
def draw_gain(sight: LaborsSight, table: Prospects, place: int, cards_held: int) -> float:
    kind = card_at(sight.known_deck, place)
    return net_gain(table, kind, cards_held) if kind >= 0 else random_gain(table, cards_held)


@compiled
def _best_of_three(sight: LaborsSight, table: Prospects, cards_held: int) -> float:
    if card_at(sight.known_deck, 1) >= 0:
        first, second = (
            draw_gain(sight, table, 0, cards_held),
            draw_gain(sight, table, 1, cards_held),
        )
        return max(first, second, draw_gain(sight, table, 2, cards_held))
    total = 0.0
    for kind in range(KIND_COUNT):
        better = 0.0
        for other in range(KIND_COUNT):
            difference = table.gain[other] - table.gain[kind]
            better += table.chance[other] * (
                (difference > 0) | ((difference == 0) & (other < kind))
            )
        is_best = (1 - better) ** 3 - (1 - better - table.chance[kind]) ** 3
        total += is_best * net_gain(table, kind, cards_held)
    return total


@compiled
def space_gain(sight: LaborsSight, table: Prospects, space: int) -> float:
    """What the cards to be had on an empty space would add."""
    cards = int(sight.hand_size)
    if space == Space.MOUNT_OLYMPUS:
        return draw_gain(sight, table, 0, cards) + draw_gain(sight, table, 1, cards + 1)
    if space == Space.BLACK_SEA:
        gains = draw_gain(sight, table, 0, cards - 1) + draw_gain(
            sight, table, 1, cards + (cards >= table.hand_limit)
        )
        return gains - (float(table.loss[0]) if cards else 0.0)
    if space == Space.ITALY:
        return _best_of_three(sight, table, cards)
    if space == Space.GREECE and marked(sight.discard_top) >= 0:
        return max(
            draw_gain(sight, table, 0, cards), net_gain(table, marked(sight.discard_top), cards)
        )
    is_barren = space == Space.MYCENAE or space == Space.DELPHI or space == Space.CRETE
    return 0.0 if is_barren or space == Space.MEDITERRANEAN else draw_gain(sight, table, 0, cards)


@compiled
def theft_gain(sight: LaborsSight, table: Prospects, victim: LaborsOpponent) -> float:
    total, unknown = 0.0, int(victim.hand_size)
    for kind in range(KIND_COUNT):
        total += victim.known_hand[kind] * net_gain(table, kind, sight.hand_size)
        unknown -= int(victim.known_hand[kind])
    return (total + unknown * random_gain(table, sight.hand_size)) / max(int(victim.hand_size), 1)


@compiled
def _landing_worth(
    sight: LaborsSight, players: int, held: int, table: Prospects, space: int
) -> float:
    victim = occupant(sight, players, space)
    if victim >= 0:
        harm = 0.04 * sight.opponents[victim].hand_size / (players - 1)
        return float(theft_gain(sight, table, sight.opponents[victim]) + harm)
    worth = space_gain(sight, table, space)
    if space == Space.MEDITERRANEAN:
        worth += (1 - ADVENTURE_SHARE) * adventure_points(sight, held)
    for labor in range(LABOR_COUNT):
        if sight.labors[labor] and NEED_BITS[labor] & ~held == 0:
            if LOCATION[labor] == space:
                worth = max(worth, (1 - LIKELIHOOD[0]) * POINTS[labor])
            elif space == Space.MYCENAE or ROUTE[space] == LOCATION[labor]:
                worth = max(worth, ARRIVING * POINTS[labor])
    return max(worth, 0.19) if space == Space.MYCENAE else worth


@compiled
def next_roll_worth(table: Prospects, space: int) -> float:
    """Every other space is one roll away, but which two a roll offers depends on `space`."""
    total = 0.0
    for die in range(1, 7):
        ahead, behind = (space + die) % SPACE_COUNT, (space + SPACE_COUNT - die) % SPACE_COUNT
        total += max(table.landing[ahead], table.landing[behind])
    return total / 6
