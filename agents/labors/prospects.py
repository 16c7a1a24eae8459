"""Heuristic estimates of the points that a Labors hand will score, and what new cards would add.

Labors and Adventures are tasks that score points, and are paid for with cards on certain spaces of
the board. A hand's prospect is the points to be expected from its cards, given the revealed Labors
and the top Adventure. A card's gain is what it would add to the prospect. From those,
`fill_prospects` derives what a draw, a theft or a move to each space is worth. The network that
rates each legal action gets these as features.

Everything is judged from a sight, which is one seat's observation. `held` is a bit set of the kinds
of card in a hand.
"""

import numpy as np

from twelve.agents.features.card_counting import unknown_cards, unplaced_copies
from twelve.agents.labors.inputs import Prospects
from twelve.agents.labors.reading import IS_RARE, adventure_points, held_without, occupant
from twelve.envs.core.sight import card_at, marked
from twelve.envs.core.state import Rules
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import compiled, inlined
from twelve.envs.jit.words import count_bits, nonzero_bits
from twelve.envs.labors.cards import (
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

# Stored policies (format twelve-policy 1) rely on the constants below, so they must not change.
# Those without an underscore predict how much a player's lead will grow, in games between scripted
# `greedy` agents. benchmarks/fit_constants.py fits them again, and prints both sets of values.

# The share of a Labor's points that a hand can expect, indexed by the effort that is left: 2 for
# each card that it lacks, or 3 if the card is rare. An effort of 1 cannot occur.
LIKELIHOOD = np.array(
    [0.64, 0.0, 0.29, 0.21, 0.16, 0.12, 0.085, 0.063, 0.045, 0.03, 0.018] + [0.01] * 8
)
# Only one Labor can be chased at a time, so a prospect mixes this share of the best Labor's
# expected points with the remaining share of the sum over all revealed Labors.
BEST_SHARE = 0.85
ADVENTURE_SHARE = 0.22  # the share of a payable Adventure's points that a hand can expect
ARRIVING = 0.23  # the added share of a payable Labor's points if the next move can surely reach it

_MAX_LOSS = 3.0  # the most points that giving up one card is taken to cost
_FREE_MOVE = 0.19  # the least points that Mycenae's move to any empty space is worth
_HARM_PER_CARD = 0.04  # the points that a theft costs its victim, for each card in that hand
_EPSILON = 1e-6  # avoids a division by zero when no card is left to draw

_RARE_KINDS = int(IS_RARE @ (1 << np.arange(KIND_COUNT)))  # as a bit set
_DIE_SIDES = 6
# The two spaces that a roll offers, indexed by [space, roll - 1].
_AHEAD = np.add.outer(range(SPACE_COUNT), range(1, _DIE_SIDES + 1)) % SPACE_COUNT
_BEHIND = np.subtract.outer(range(SPACE_COUNT), range(1, _DIE_SIDES + 1)) % SPACE_COUNT


@compiled
def expected_points(held: int, labor: int) -> float:
    """Return the points that a hand can expect from one Labor."""
    lacking = NEED_BITS[labor] & ~held
    effort = 2 * count_bits(lacking) + count_bits(lacking & _RARE_KINDS)
    return float(POINTS[labor] * LIKELIHOOD[effort])


@inlined
def revealed_labors(sight: LaborsSight) -> int:
    """Return the revealed Labors as a bit set."""
    return nonzero_bits(sight.labors)


@compiled
def prospect(sight: LaborsSight, held: int) -> float:
    """Return the points that a hand can expect from the revealed Labors and the top Adventure."""
    best = total = 0.0
    for labor in each_bit(revealed_labors(sight)):
        expected = expected_points(held, labor)
        best = max(best, expected)
        total += expected
    from_labors = BEST_SHARE * best + (1 - BEST_SHARE) * total
    return from_labors + ADVENTURE_SHARE * adventure_points(sight, held)


@compiled
def fill_prospects(sight: LaborsSight, rules: Rules, held: int, prospects: Prospects) -> None:
    """Compute every field of `prospects`, which must start as zeros, for the seat's own hand."""
    prospects.hand_limit = rules.hand_limit
    prospects.space = marked(sight.space)
    prospects.discard_top = marked(sight.discard_top)
    # Each step uses the results of those before it.
    _fill_gains_and_losses(sight, held, prospects)
    _fill_draws(sight, rules, prospects)
    _fill_landings(sight, int(rules.players), held, prospects)
    prospects.next_roll = next_roll_worth(prospects, prospects.space)


@compiled
def _fill_gains_and_losses(sight: LaborsSight, held: int, prospects: Prospects) -> None:
    """Compute what gaining each kind would add, and what the two least useful cards are worth."""
    current = prospect(sight, held)
    # Only a kind that a revealed Labor or the top Adventure needs can change the prospect.
    needed = kinds_held(sight.adventure)
    for labor in each_bit(revealed_labors(sight)):
        needed |= NEED_BITS[labor]
    for kind in each_bit(needed & ~held):
        prospects.gain[kind] = prospect(sight, held | 1 << kind) - current
        prospects.useful_kinds |= int(prospects.gain[kind] > 0) << kind

    # A kind that nothing needs can be given up for free.
    unneeded_count = count_bits(held & ~needed)
    least_loss = 0.0 if unneeded_count > 0 else _MAX_LOSS
    second_least_loss = 0.0 if unneeded_count > 1 else _MAX_LOSS
    if unneeded_count < 2:
        for kind in each_bit(held & needed):
            loss = current - prospect(sight, held_without(sight.hand, held, kind))
            second_least_loss = min(second_least_loss, max(least_loss, loss))
            least_loss = min(least_loss, loss)
    prospects.loss[0] = least_loss
    prospects.loss[1] = second_least_loss


@compiled
def _fill_draws(sight: LaborsSight, rules: Rules, prospects: Prospects) -> None:
    """Compute the distribution and the mean gain of a random card, and note the known top cards."""
    total_copies = _EPSILON
    for kind in range(KIND_COUNT):
        copies = unplaced_copies(sight, rules, kind)
        prospects.unplaced[kind] = copies
        prospects.draw_probability[kind] = copies
        total_copies += copies
    for kind in range(KIND_COUNT):
        prospects.draw_probability[kind] /= total_copies
    for kind in each_bit(prospects.useful_kinds):
        for fullness in range(3):
            hand_size = int(prospects.hand_limit) - 1 + fullness
            gain = _net_gain(prospects, kind, hand_size)
            prospects.random_gain[fullness] += prospects.draw_probability[kind] * gain
    is_any_known = nonzero_bits(sight.known_deck) != 0  # if not, this spares three searches
    for depth in range(3):
        prospects.top_cards[depth] = card_at(sight.known_deck, depth) if is_any_known else -1


@compiled
def _fill_landings(sight: LaborsSight, players: int, held: int, prospects: Prospects) -> None:
    """Compute what landing on each space would add to the seat's points and its prospect."""
    payable_labors = 0
    for labor in each_bit(revealed_labors(sight)):
        is_payable = int(NEED_BITS[labor] & ~held == 0)
        payable_labors |= is_payable << labor
    for space in range(SPACE_COUNT):
        worth = _space_gain(prospects, space, int(sight.hand_size))
        # Scoring adds only the share of the points that the prospect did not already expect.
        if space == Space.MEDITERRANEAN:
            worth += (1 - ADVENTURE_SHARE) * adventure_points(sight, held)
        for labor in each_bit(payable_labors):
            if LOCATION[labor] == space:
                worth = max(worth, (1 - LIKELIHOOD[0]) * POINTS[labor])
            elif space == Space.MYCENAE or ROUTE[space] == LOCATION[labor]:
                # The pawn can go on from here to the Labor next turn.
                worth = max(worth, ARRIVING * POINTS[labor])
        prospects.landing[space] = max(worth, _FREE_MOVE) if space == Space.MYCENAE else worth

    # Landing on an opponent steals a card, in place of all that the space offers.
    occupied_spaces = 0
    for index in range(players - 1):
        occupied_spaces |= nonzero_bits(sight.opponents[index].space)
    for space in each_bit(occupied_spaces):
        victim = sight.opponents[occupant(sight, players, space)]
        harm = _HARM_PER_CARD * victim.hand_size / (players - 1)
        prospects.landing[space] = theft_gain(sight, prospects, victim) + harm


@inlined
def _fullness(prospects: Prospects, hand_size: int) -> int:
    """Return 0 if the hand has room for another card, 1 if it is at its limit, and 2 if over it."""
    return min(max(int(hand_size) - int(prospects.hand_limit) + 1, 0), 2)


@inlined
def _net_gain(prospects: Prospects, kind: int, hand_size: int) -> float:
    """Return a card's gain, less the loss from the discard that the hand limit would then force."""
    fullness = _fullness(prospects, hand_size)
    loss = prospects.loss[fullness - 1] if fullness else 0.0
    return float(max(prospects.gain[kind] - loss, 0.0))


@inlined
def random_gain(prospects: Prospects, hand_size: int) -> float:
    """Return the mean net gain of adding an unknown card to a hand of this size."""
    return float(prospects.random_gain[_fullness(prospects, hand_size)])


@inlined
def _draw_gain(prospects: Prospects, depth: int, hand_size: int) -> float:
    """Return the net gain of the card at `depth` in the deck, which may be known. The top is 0."""
    kind = prospects.top_cards[depth]
    return _net_gain(prospects, kind, hand_size) if kind >= 0 else random_gain(prospects, hand_size)


@compiled
def _best_of_three(prospects: Prospects, hand_size: int) -> float:
    """Return the expected net gain of drawing three cards and keeping the best."""
    if prospects.top_cards[1] >= 0:  # at least two of them are known
        first = _draw_gain(prospects, 0, hand_size)
        second = _draw_gain(prospects, 1, hand_size)
        third = _draw_gain(prospects, 2, hand_size)
        return max(first, second, third)
    # Otherwise take them to be three independent draws.
    expected = 0.0
    for kind in each_bit(prospects.useful_kinds):
        p_better = 0.0  # that one draw beats this kind; a tie goes to the lower kind
        for other in each_bit(prospects.useful_kinds):
            difference = prospects.gain[other] - prospects.gain[kind]
            is_better = (difference > 0) | ((difference == 0) & (other < kind))
            p_better += prospects.draw_probability[other] * is_better  # a product avoids a branch
        p_none_better = (1 - p_better) ** 3
        p_all_worse = (1 - p_better - prospects.draw_probability[kind]) ** 3
        expected += (p_none_better - p_all_worse) * _net_gain(prospects, kind, hand_size)
    return expected


@inlined
def _space_gain(prospects: Prospects, space: int, hand_size: int) -> float:
    """Return the net gain of the cards that an empty space gives."""
    if space == Space.MOUNT_OLYMPUS:  # draw two
        return _draw_gain(prospects, 0, hand_size) + _draw_gain(prospects, 1, hand_size + 1)
    if space == Space.BLACK_SEA:  # discard one, and then draw two
        first = _draw_gain(prospects, 0, hand_size - 1)
        # The least useful card is already discarded, so a full hand would next lose the second
        # least useful. Counting the hand as one card larger makes `_net_gain` charge that loss.
        is_full = hand_size >= prospects.hand_limit
        second = _draw_gain(prospects, 1, hand_size + is_full)
        loss = float(prospects.loss[0]) if hand_size else 0.0
        return first + second - loss
    if space == Space.ITALY:
        return _best_of_three(prospects, hand_size)
    if space == Space.GREECE and prospects.discard_top >= 0:  # draw, or take the top discard
        from_deck = _draw_gain(prospects, 0, hand_size)
        return max(from_deck, _net_gain(prospects, prospects.discard_top, hand_size))
    gives_no_card = (
        space == Space.MYCENAE
        or space == Space.DELPHI
        or space == Space.CRETE
        or space == Space.MEDITERRANEAN
    )
    return 0.0 if gives_no_card else _draw_gain(prospects, 0, hand_size)


@compiled
def theft_gain(sight: LaborsSight, prospects: Prospects, victim: LaborsOpponent) -> float:
    """Return the expected net gain of stealing a random card from `victim`."""
    total = 0.0
    for kind in each_bit(kinds_held(victim.known_hand) & prospects.useful_kinds):
        total += victim.known_hand[kind] * _net_gain(prospects, kind, sight.hand_size)
    total += unknown_cards(victim) * random_gain(prospects, sight.hand_size)
    return total / max(int(victim.hand_size), 1)


@compiled
def next_roll_worth(prospects: Prospects, space: int) -> float:
    """Return the expected worth of rolling from `space`, and moving in the better direction."""
    total = 0.0
    for face in range(_DIE_SIDES):
        ahead = prospects.landing[_AHEAD[space, face]]
        behind = prospects.landing[_BEHIND[space, face]]
        total += max(ahead, behind)
    return total / _DIE_SIDES
