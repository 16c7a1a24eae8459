"""The chance nodes of the lookahead's expectimax: draws, thefts and rolls of the die.

The lookahead is the agent that searches the rest of its own turn. It simulates in a world, which is
a copy of the game's state whose hidden cards are guesses and where the searcher is seat 0. To visit
an outcome, it rigs the world so that the engine produces that outcome.

Outcomes are intervals that together cover [0, 1). For one card, each kind has an interval as long
as its probability. When n cards are drawn, a point u in [0, 1) gives card i the kind whose interval
contains u + i / n, modulo 1. An outcome is then a range of u over which no card changes its kind.
Each card by itself then has exactly the right distribution, with a few dozen outcomes in place of
thousands of combinations.
"""

from enum import IntEnum
from typing import Any

from twelve.agents.features.card_counting import unknown_cards, unseen_copies
from twelve.envs.core.chance import roll
from twelve.envs.core.events import Event
from twelve.envs.core.knowledge import count_in
from twelve.envs.core.state import NOBODY, State
from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.fields import Record, field
from twelve.envs.jit.records import sum_of

_DECK = 0  # the row of `card_probabilities` for the deck; row s > 0 is for the hand of seat s
_MIN_IN_DECK = 0.02  # the least probability that an unseen card is in the deck, whatever the belief
_ROUNDING = 1e-9  # the tolerance at the end of an interval
# The columns of a game record's `events`. The detail of a theft is its victim.
_EVENT_TYPE = 0
_EVENT_DETAIL = 3


class ChanceSource(IntEnum):
    """What makes an action's result random."""

    NONE = 0
    DRAW = 1
    THEFT = 2
    DIE = 3


class ChanceNode(Record):
    """What is random about one action, and how many of its outcomes the search has visited."""

    source: int = field("i8")  # a `ChanceSource`
    victim: int = field("i8")  # the seat that is robbed, or NOBODY
    cards_drawn: int = field("i8")  # including those that were seen on the deck before
    covered: float = field("f8")  # the total probability of the outcomes visited so far


@compiled
def _normalize(weights: Array) -> None:
    """Scale `weights` to sum to 1, or make them uniform if they are all 0."""
    total = 0.0
    for kind in range(len(weights)):
        total += weights[kind]
    for kind in range(len(weights)):
        weights[kind] = weights[kind] / total if total > 0 else 1 / len(weights)


@compiled
def compute_card_probabilities(
    sight: Any, world: State, held_probabilities: Array, card_probabilities: Array
) -> None:
    """Compute the distribution of a card that is drawn, and of one stolen from each opponent.

    Args:
        sight: What the searcher knows.
        world: The world that was built from `sight`.
        held_probabilities: The learned belief, indexed by [opponent, kind]: the probability that
            one unseen copy of the kind is in that hand. Opponent 0 is seat 1.
        card_probabilities: Receives the result, of shape (players, kinds). Row 0 is for an unseen
            card of the deck, and row s for a random card of seat s.
    """
    kind_count = card_probabilities.shape[1]
    # Start with the expected number of each kind's unseen copies in each hand and in the deck.
    for kind in range(kind_count):
        copies = unseen_copies(sight, world, kind)
        in_deck = 1.0
        for seat in range(1, world.players):
            card_probabilities[seat, kind] = copies * held_probabilities[seat - 1, kind]
            in_deck -= held_probabilities[seat - 1, kind]
        card_probabilities[_DECK, kind] = copies * max(in_deck, _MIN_IN_DECK)
    _normalize(card_probabilities[_DECK])

    # A thief takes one of the known cards or one of the unknown ones.
    for seat in range(1, world.players):
        _normalize(card_probabilities[seat])
        opponent = sight.opponents[seat - 1]
        known_hand = opponent.known_hand
        unknown_count = unknown_cards(opponent)
        for kind in range(kind_count):
            expected_unknown = unknown_count * card_probabilities[seat, kind]
            card_probabilities[seat, kind] = known_hand[kind] + expected_unknown
        _normalize(card_probabilities[seat])


@compiled
def detect_chance(before: State, after: State, node: ChanceNode) -> None:
    """Initialize `node` with what was random about the action that led from `before` to `after`."""
    node.victim = NOBODY
    node.cards_drawn = 0
    node.covered = 0.0
    for index in range(after.event_count):
        event = after.events[index, _EVENT_TYPE]
        node.cards_drawn += (event == Event.DRAW) | (event == Event.OFFER)
        if event == Event.STEAL:
            node.victim = after.events[index, _EVENT_DETAIL]
    if node.cards_drawn > before.known_deck[0]:
        node.source = ChanceSource.DRAW
    elif node.victim != NOBODY:
        node.source = ChanceSource.THEFT
    else:
        # If anything else has advanced the game's random generator, it was a die.
        node.source = ChanceSource.NONE if before.stream == after.stream else ChanceSource.DIE


@compiled
def has_outcomes_left(node: ChanceNode) -> bool:
    """Return whether the outcomes visited so far cover less than the whole of [0, 1)."""
    return node.covered < 1 - 10 * _ROUNDING


@compiled
def _kind_at(probabilities: Array, point: float) -> tuple[int, float]:
    """Return the kind whose interval contains `point`, and the distance to that interval's end.

    The intervals repeat beyond 1, so `point` may be larger than that.
    """
    kind = 0
    end = probabilities[0]
    while end <= point + _ROUNDING:
        kind = kind + 1 if kind + 1 < len(probabilities) else 0
        end += probabilities[kind]
    return kind, end - point


@compiled
def _rig_roll(world: State, sides: int, face: int) -> None:
    """Advance the world's random generator until its next `roll(world, sides)` will give `face`."""
    stream = world.stream
    while roll(world, sides) != face:
        stream = world.stream
    world.stream = stream


@compiled
def _rig_theft(world: State, victim: int, kind: int) -> None:
    """Make the next theft from `victim` take `kind`.

    If the hand has no card of that kind, a card that the searcher does not know of is changed to
    it.
    """
    hand = world.hands[victim]
    if hand[kind] == 0:
        replaced = 0
        while hand[replaced] == count_in(world, world.known_hands[0, victim], replaced):
            replaced += 1
        hand[replaced] -= 1
        hand[kind] = 1
    # A theft rolls for a position in the hand, with the cards sorted by kind.
    _rig_roll(world, world.hand_sizes[victim], sum_of(hand[:kind]))


@compiled
def rig_next_outcome(
    world: State, node: ChanceNode, card_probabilities: Array, die_sides: int
) -> float:
    """Change what the searcher cannot see, so that playing the action gives its next outcome.

    A hidden card is simply overwritten, so the totals of each kind may become wrong. That is
    harmless, since the simulated turn ends before anything could reveal it.

    Args:
        world: The world just before the action. It is changed in place.
        node: The action's chance node, whose `covered` is advanced past this outcome.
        card_probabilities: The result of `compute_card_probabilities`.
        die_sides: The number of sides of the game's die.

    Returns:
        The probability of the outcome.
    """
    probability = 1 - node.covered
    if node.source == ChanceSource.DIE:
        face = int(node.covered * die_sides + 0.5)
        _rig_roll(world, die_sides, face)
        probability = 1 / die_sides
    elif node.source == ChanceSource.THEFT:
        kind, probability = _kind_at(card_probabilities[node.victim], node.covered)
        _rig_theft(world, node.victim, kind)
    else:
        seen_count = int(world.known_deck[0])
        for depth in range(seen_count, node.cards_drawn):
            shift = (depth - seen_count) / (node.cards_drawn - seen_count)
            kind, distance_to_end = _kind_at(card_probabilities[_DECK], node.covered + shift)
            probability = min(probability, distance_to_end)
            if depth < world.deck_size:
                world.deck[world.deck_size - 1 - depth] = kind
            else:
                # This card comes from a reshuffle, which cannot be rigged. Advancing the generator
                # by an amount that depends on `kind` gives the outcomes different shuffles.
                _rig_roll(world, len(card_probabilities[_DECK]), kind)
    node.covered += probability
    return probability
