"""The names and meanings of the scorer network's inputs in Labors. features.py computes them.

The scorer rates each legal action from a `Summary` of the decision and the action's own
`ActionFeatures`. Stored policies (format twelve-policy 1) rely on the order of their fields.

Labors and Adventures are tasks that score points, and are paid for with cards on certain spaces of
the board. A hand's nearness to a Labor is 1 if it can pay for it, and about halves with each card
that it lacks. A route leads from one space to another, and a pawn may take it in place of its next
roll. Expected points are the estimates of prospects.py.
"""

from typing import Any

import numpy as np

from twelve.agents.features.numeric import Feature, FeatureSet, feature
from twelve.agents.roster import Features
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.fields import Record
from twelve.envs.labors.cards import KIND_COUNT, LABOR_COUNT, SPACE_COUNT
from twelve.envs.labors.state import ACTION_NAMES, Action, Phase


class CardFeatures(Record):
    """The features of the card that an action gains, gives up or is known to draw."""

    is_spare: float = feature("Whether the hand has another card of the same kind as the action's")
    spare_uses: float = feature("For such a spare card, the Labors left that need its kind")
    serves: Array = feature(
        "Points of the revealed Labors that need it and lack 1, 2, 3, or more cards", 4
    )
    completes_here: float = feature("Revealed Labors on the pawn's space that lack only this card")
    rivals_need: float = feature(
        "How near the opponents' known cards are to the revealed Labors that need this card, "
        "summed over the opponents not known to hold one"
    )
    serves_easy: float = feature("The hand's nearness to the easy unrevealed Labors that need it")
    serves_hard: float = feature("The same for the hard Labors")
    adventure_gain: float = feature("The top Adventure's points, if this card makes it payable")
    adventure_needs: float = feature("Whether the top Adventure needs it and no other is held")
    unseen: float = feature("Its copies that are neither discarded nor known to be in a hand")
    on_deck: float = feature("How near the top of the deck its kind is known to be")
    prospect_gain: float = feature("What it adds to the hand's expected points")
    is_rare_spare: float = feature(
        "Whether it is a spare of a rare kind, of which the standard deck has only four copies"
    )


class SpaceFeatures(Record):
    """The features of the space that an action leads to, or uses."""

    labors_there: Array = feature(
        "Points of the revealed Labors on the action's space that lack 0, 1 or 2 cards", 3
    )
    discard_completes: float = feature(
        "If the space is Greece, where the top discard may be taken, the revealed Labors there "
        "that are payable once that card is added to the hand"
    )
    rivals_near: float = feature("The opponents' nearness to the Labors there")
    labors_down_route: Array = feature(
        "Points of the Labors at the end of its route that lack 0 or 1 cards", 2
    )
    labors_two_routes_on: float = feature("Points of the payable Labors two routes away")
    adventure_there: float = feature(
        "The points of a payable Adventure there, or at the end of its route"
    )
    is_occupied: float = feature("Whether an opponent stands there")
    route_is_occupied: float = feature("Whether an opponent stands at the end of its route")
    rivals_bound: float = feature("Opponents who travel there next turn")
    landing: float = feature("The expected points from landing there")
    draw_completes: float = feature(
        "The expected points of Labors there that one draw would complete"
    )
    next_roll_gain: float = feature("How much better the next roll is from there than from here")
    route_landing: float = feature("The expected points from landing at the end of its route")


class OpponentFeatures(Record):
    """The features of the opponent whom an action robs or, in the summary, of the leading one."""

    rival_cards: float = feature(
        "The hand size of one opponent: in the summary the leading one, and for an action the one "
        "whom it robs"
    )
    rival_lead: float = feature(
        "That opponent's lead in points over this seat, squashed. A negative lead wraps around as "
        "an unsigned integer, and gives 1"
    )
    rival_moves_freely: float = feature("Whether its next move goes to any empty space")
    rival_travels: float = feature("Whether its next move follows a route")
    rival_adventure: float = feature("The top Adventure's points, if its known cards can pay")
    rival_kinds: float = feature("How many kinds are known to be in its hand")
    rival_nearness: float = feature("The nearness of its known cards to the revealed Labors")
    rival_has_needs: float = feature(
        "Its known cards that this seat lacks for a revealed Labor, summed over those Labors and "
        "divided by its hand size"
    )
    rival_labors: Array = feature(
        "Points of the revealed Labors for which its known cards lack 0, 1 or 2", 3
    )
    rival_prospect: float = feature("The expected points of its known cards")
    theft_gain: float = feature("The expected points from stealing one of its cards")
    rival_is_full: float = feature("Whether its hand is at the limit")


class ActionFeatures(OpponentFeatures, SpaceFeatures, CardFeatures):
    """All the features of one action. Those that do not apply to it are 0."""


class _SummaryStart(Record):
    """The first fields of `Summary`, in a class of their own to precede `OpponentFeatures`."""

    phase: Array = feature("The kind of decision, one-hot", len(Phase))
    holds: Array = feature("The hand, by kind: 1 for one card and 1.25 for more", KIND_COUNT)
    adventure: Array = feature("The kinds that the top Adventure needs", KIND_COUNT)
    labor_status: Array = feature(
        "By Labor: 1 if revealed, 0.4 if still to come and 0 if done", LABOR_COUNT
    )
    labor_nearness: Array = feature(
        "The hand's nearness to each revealed Labor, which about halves with each card lacking",
        LABOR_COUNT,
    )
    space: Array = feature("Where the pawn stands, one-hot", SPACE_COUNT)


class Summary(OpponentFeatures, _SummaryStart):
    """The features of a decision as a whole."""

    labors_by_lack: Array = feature("Points of revealed Labors that lack 0, 1, 2 or 3 cards", 4)
    rivals_in_greece: float = feature("Opponents on Greece")
    rivals_at_sea: float = feature("Opponents on the Mediterranean")
    lead: float = feature(
        "The lead over the best opponent, divided by a number that grows with the points left, and "
        "squashed. A negative lead wraps around as an unsigned integer, and gives 1"
    )
    out_of_reach: float = feature(
        "Whether the Labors left have enough points to catch the best opponent: near 0 if easily, "
        "-1 if exactly, and toward -2 if not"
    )
    mean_lead: float = feature("The lead over the average opponent")
    points_left: float = feature("Points of the Labors not yet done")
    is_last_labor: float = feature("Whether the next Labor ends the game")
    adventures_left: float = feature("Cards in the Adventure deck")
    has_no_adventure: float = feature("Whether that deck is empty")
    adventure_points: float = feature("The top Adventure's points, if the hand can pay for it")
    hand_size: float = feature("Cards held")
    is_full: float = feature("Whether the hand is at the limit")
    kinds_held: float = feature("Kinds held")
    players: float = feature("The number of players, from 0 at two to 1 at four")
    deck_size: float = feature("Cards in the deck")
    knows_top: float = feature("Whether the deck's top card is known")
    rivals_prospect: float = feature("The mean expected points of the opponents' known cards")
    prospect: float = feature("The hand's expected points")
    draw_gain: float = feature("The expected points from one random card")
    losses: Array = feature("The cost of giving up the least useful card, and the second least", 2)
    known_deck_gain: float = feature("The expected points that the deck's known cards would add")
    next_roll: float = feature("The expected points from the next roll")


def _int64(meaning: str, *shape: int) -> Any:
    return Feature("i8", shape, meaning)


def _float64(meaning: str, *shape: int) -> Any:
    return Feature("f8", shape, meaning)


class Prospects(Record):
    """Intermediate results that prospects.py computes once per decision, and no network reads.

    Gains, losses and worths are in expected points.
    """

    gain: Array = feature("What a card of each kind would add to the hand", KIND_COUNT)
    unplaced: Array = feature("Copies neither discarded nor known to be in a hand", KIND_COUNT)
    draw_probability: Array = feature("The probability of drawing each kind", KIND_COUNT)
    loss: Array = feature("The cost of giving up the least useful card, and the second least", 2)
    landing: Array = feature("The worth of landing on each space", SPACE_COUNT)
    hand_limit: float = feature("The most cards that a seat may keep")
    random_gain: Array = _float64("A random card's gain for a hand below, at and over the limit", 3)
    next_roll: float = _float64("The worth of the next roll from where the pawn stands")
    useful_kinds: int = _int64("A bit set of the kinds whose gain is above 0")
    top_cards: Array = _int64("The kinds of the deck's top three cards, or -1 if unknown", 3)
    discard_top: int = _int64("The kind of the top discard, or -1 if there is none")
    space: int = _int64("Where the pawn stands")


# The actions of a group share one learned bias. The rules treat all opponents alike, so the actions
# that pick one form a group. Every other action is in a group of its own.
_GROUPS = np.arange(len(ACTION_NAMES))
_GROUPS[Action.OPPONENT : Action.DRAW] = Action.OPPONENT

FEATURES = Features(
    summary=FeatureSet(Summary),
    action=FeatureSet(ActionFeatures),
    scratch=FeatureSet(Prospects),
    groups=_GROUPS,
)
