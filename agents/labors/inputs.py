"""The scoring network's inputs in Labors, by name. Their order is part of twelve-policy 1."""

from typing import Any

import numpy as np

from twelve.agents.features.numeric import Feature, FeatureSet, feature
from twelve.agents.roster import Features
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.fields import Record
from twelve.envs.labors.cards import KIND_COUNT, LABOR_COUNT, SPACE_COUNT
from twelve.envs.labors.state import ACTION_NAMES, Action, Phase


class CardFeatures(Record):
    """Of the card that an action gains, gives up or is known to draw."""

    is_spare: float = feature("Whether another of its kind is held")
    spare_uses: float = feature("For a spare, the Labors that need its kind")
    serves: Array = feature(
        "Points of revealed Labors that need it and lack 1, 2, 3 or more cards", 4
    )
    completes_here: float = feature("Revealed Labors on the pawn's space that lack only it")
    rivals_need: float = feature("How near to a Labor are the rivals who are not known to hold it")
    serves_easy: float = feature("How near are the easy Labors to come that need it")
    serves_hard: float = feature("The same for the hard Labors")
    adventure_gain: float = feature("The points that it makes payable on the top Adventure")
    adventure_needs: float = feature("Whether the top Adventure needs it and no other is held")
    unseen: float = feature("Copies whose place is unknown")
    on_deck: float = feature("How near the top of the deck its kind is known to be")
    prospect_gain: float = feature("What it adds to the hand's expected points")
    is_rare_spare: float = feature("Whether it is a spare of a kind with four printed copies")


class SpaceFeatures(Record):
    """Of the space that an action leads to, or uses."""

    labors_there: Array = feature("Points of revealed Labors there that lack 0, 1 or 2 cards", 3)
    discard_completes: float = feature("Labors in Greece that the top discard would make payable")
    rivals_near: float = feature("How near the rivals are to the Labors there")
    labors_down_route: Array = feature(
        "Points of Labors at the end of its route that lack 0 or 1", 2
    )
    labors_two_routes_on: float = feature("Points of payable Labors two routes on")
    adventure_there: float = feature("The payable Adventure's points, there or down its route")
    is_occupied: float = feature("Whether a rival stands there")
    route_is_occupied: float = feature("Whether a rival stands at the end of its route")
    rivals_bound: float = feature("Rivals who travel there next turn")
    landing: float = feature("The expected points from landing there")
    draw_completes: float = feature(
        "The expected points of Labors there that one draw would complete"
    )
    next_roll_gain: float = feature("How much better the next roll is from there than from here")
    route_landing: float = feature("The expected points from landing at the end of its route")


class RivalFeatures(Record):
    """Of the seat that an action robs or, in the summary, of the leading rival."""

    rival_cards: float = feature("The rival's hand size")
    rival_lead: float = feature("The rival's lead in points, squashed")
    rival_moves_freely: float = feature("Whether the rival goes to any empty space next")
    rival_travels: float = feature("Whether the rival travels next")
    rival_adventure: float = feature(
        "The Adventure points that the rival is known to be able to pay"
    )
    rival_kinds: float = feature("The kinds known to be in the rival's hand")
    rival_nearness: float = feature("How near the rival is known to be to the revealed Labors")
    rival_has_needs: float = feature("The share of the rival's cards known to serve the own Labors")
    rival_labors: Array = feature("Points of Labors for which the rival lacks 0, 1 or 2 cards", 3)
    rival_prospect: float = feature("The expected points of the rival's known cards")
    theft_gain: float = feature("The expected points from a theft")
    rival_is_full: float = feature("Whether the rival's hand is at the limit")


class ActionFeatures(RivalFeatures, SpaceFeatures, CardFeatures):
    pass


class _Holdings(Record):
    phase: Array = feature("The kind of decision", len(Phase))
    holds: Array = feature("By kind: 1 for one card and 1.25 for more", KIND_COUNT)
    adventure: Array = feature("What the top Adventure needs", KIND_COUNT)
    labor_status: Array = feature("1 if revealed, 0.4 if still to come and 0 if done", LABOR_COUNT)
    labor_nearness: Array = feature("How near the hand is to each revealed Labor", LABOR_COUNT)
    space: Array = feature("Where the pawn stands", SPACE_COUNT)


class Summary(RivalFeatures, _Holdings):
    labors_by_lack: Array = feature("Points of revealed Labors that lack 0, 1, 2 or 3 cards", 4)
    rivals_in_greece: float = feature("Rivals on Greece")
    rivals_at_sea: float = feature("Rivals on the Mediterranean")
    lead: float = feature("The lead over the best rival, squashed by the points left")
    out_of_reach: float = feature("Below 0 when the Labors left cannot win the game")
    mean_lead: float = feature("The lead over the average rival")
    points_left: float = feature("Points of the Labors not yet done")
    is_last_labor: float = feature("Whether the next Labor ends the game")
    adventures_left: float = feature("Cards in the Adventure deck")
    has_no_adventure: float = feature("Whether that deck is empty")
    adventure_points: float = feature("What the top Adventure would pay now")
    hand_size: float = feature("Cards held")
    is_full: float = feature("Whether the hand is at the limit")
    kinds_held: float = feature("Kinds held")
    players: float = feature("The number of players, from 0 at two to 1 at four")
    deck_size: float = feature("Cards in the deck")
    knows_top: float = feature("Whether the deck's top card is known")
    rivals_prospect: float = feature("The mean expected points of the rivals' known cards")
    prospect: float = feature("The hand's expected points")
    draw_gain: float = feature("The expected points from one random card")
    losses: Array = feature("The cost of giving up the cheapest card, and the next", 2)
    known_deck_gain: float = feature("What the deck's known cards would add")
    next_roll: float = feature("The expected points from the next roll")


def _whole(meaning: str, *shape: int) -> Any:
    return Feature("i8", shape, meaning)


def _double(meaning: str, *shape: int) -> Any:
    return Feature("f8", shape, meaning)


class Prospects(Record):
    """Worked out once for each decision, in expected points."""

    gain: Array = feature("What a card of each kind would add", KIND_COUNT)
    unseen: Array = feature("Copies whose place is unknown", KIND_COUNT)
    chance: Array = feature("Of drawing each kind", KIND_COUNT)
    loss: Array = feature("From giving up the cheapest card, and the next", 2)
    landing: Array = feature("The worth of landing on each space", SPACE_COUNT)
    hand_limit: float = feature("In cards")
    random_gain: Array = _double("Of a card, with room in the hand, none, and too little", 3)
    next_roll: float = _double("The worth of the next roll from where the pawn stands")
    useful: int = _whole("A bit for each kind that has a gain")
    deck: Array = _whole("The kinds of the top three cards, or -1", 3)
    discard_top: int = _whole("Its kind, or -1")
    space: int = _whole("Where the pawn stands")


# Spaces, kinds and Labors all differ, but seats do not.
_GROUPS = np.arange(len(ACTION_NAMES))
_GROUPS[Action.OPPONENT : Action.DRAW] = Action.OPPONENT
FEATURES = Features(FeatureSet(Summary), FeatureSet(ActionFeatures), FeatureSet(Prospects), _GROUPS)
