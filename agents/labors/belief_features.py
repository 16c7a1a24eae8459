"""What the belief is told about an opponent's unknown cards. It is part of twelve-policy 1."""

from twelve.agents import hooks
from twelve.agents.features.card_counting import known_depth, unknown_cards, unseen
from twelve.agents.features.categorical import CategoricalSet, categorical, joined
from twelve.agents.labors.reading import missing
from twelve.envs.core.knowledge import count_in
from twelve.envs.core.state import Rules
from twelve.envs.jit.compiled import implements
from twelve.envs.jit.fields import Record
from twelve.envs.labors.cards import KIND_COUNT, LABOR_COUNT, NEEDS
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsSight
from twelve.envs.labors.state import STATE, LaborsState


class BeliefFeatures(Record):
    """For one opponent and one kind."""

    kind: int = categorical("The kind, and the copies known to be in that hand", KIND_COUNT, 3)
    demand: int = categorical(
        "Whether one is known there, the revealed Labors that need it, the least they lack", 2, 4, 6
    )
    later: int = categorical(
        "Whether the top Adventure needs it, and the Labors to come that do", 2, 5
    )
    copies: int = categorical("Its unseen copies, and its discarded ones", 9, 5)
    hand: int = categorical("The opponent's cards, and the unknown ones among them", 9, 9)
    piles: int = categorical("Whether it is the top discard, and the deck's size in sixes", 2, 13)
    stage: int = categorical("The observer's copies, and the Labors left", 3, LABOR_COUNT + 1)


BELIEF_FEATURES = CategoricalSet(BeliefFeatures)


@implements(hooks.describe_secret, SIGHT)
def describe_secret(
    sight: LaborsSight, rules: Rules, opponent: int, kind: int, features: BeliefFeatures
) -> float:
    """The chance is for each unseen copy."""
    holder, pool = sight.opponents[opponent], int(sight.deck_size) - known_depth(sight)
    for index in range(rules.players - 1):
        pool += unknown_cards(sight.opponents[index])
    unknown, copies = unknown_cards(holder), unseen(sight, rules, kind)
    if unknown == 0 or copies == 0:
        return 0.0
    known, theirs = int(holder.known_hand[kind]), kinds_held(holder.known_hand)
    needed, needed_later, nearest = 0, 0, 5
    for labor in range(LABOR_COUNT):
        if NEEDS[labor, kind] and sight.labors[labor]:
            needed, nearest = needed + 1, min(nearest, missing(theirs, labor))
        elif NEEDS[labor, kind] and not sight.labors_done[labor]:
            needed_later += 1
    features.kind = joined(kind, known, 3)
    features.demand = joined(joined(min(known, 1), needed, 4), nearest, 6)
    features.later = joined(int(sight.adventure[kind]), needed_later, 5)
    features.copies = joined(min(copies, 8), int(sight.discard[kind]), 5)
    features.hand = joined(min(int(holder.hand_size), 8), unknown, 9)
    features.piles = joined(int(sight.discard_top[kind]), int(sight.deck_size) // 6, 13)
    features.stage = joined(min(int(sight.hand[kind]), 2), int(sight.labors_left), LABOR_COUNT + 1)
    return unknown / pool


@implements(hooks.share_held, STATE)
def share_held(game: LaborsState, seat: int, holder: int, kind: int) -> tuple[int, int]:
    held = pool = 0
    for other in range(game.players):
        if other != seat:
            cards = game.hands[other, kind] - count_in(game, game.known_hands[seat, other], kind)
            held, pool = held + cards * (other == holder), pool + cards
    for index in range(game.deck_size - game.known_deck[seat]):
        pool += int(game.deck[index] == kind)
    return held, pool
