"""The inputs and labels of the belief network in Labors, which guesses the opponents' cards.

The network is asked about one opponent and one kind of card at a time: is an unseen copy of that
kind in that hand? The inputs come from `sight`, the observation of the seat that asks. A card is
known if that observer is certain which hand it is in. Labors and Adventures are tasks that score
points, and each needs certain kinds of card as payment. Stored policies (format twelve-policy 1)
rely on these features, so they must not change.
"""

from twelve.agents import hooks
from twelve.agents.features.card_counting import known_depth, unknown_cards, unseen_copies
from twelve.agents.features.categorical import CategoricalSet, categorical, joined
from twelve.agents.labors.reading import cards_lacking
from twelve.envs.core.knowledge import count_in
from twelve.envs.core.state import Rules, Sees
from twelve.envs.jit.compiled import Array, implements, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.labors.cards import KIND_COUNT, LABOR_COUNT, NEEDS
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsOpponent, LaborsSight
from twelve.envs.labors.state import STATE, LaborsState


class BeliefFeatures(Record):
    """The features of one opponent and one kind of card ("it").

    Each combines the facts that its text lists. The numbers say how many values each fact can take,
    and a larger count is clipped.
    """

    kind: int = categorical("The kind; its copies known to be in that hand", KIND_COUNT, 3)
    demand: int = categorical(
        "Whether a copy is known to be in that hand; the revealed Labors that need it; the fewest "
        "cards that the known hand lacks for one of those",
        2,
        4,
        6,
    )
    other_demand: int = categorical(
        "Whether the top Adventure needs it; the unrevealed Labors that need it", 2, 5
    )
    copies: int = categorical("Its unseen copies; its copies in the discard pile", 9, 5)
    hand: int = categorical("The opponent's hand size; the unknown cards in that hand", 9, 9)
    piles: int = categorical("Whether it is the top discard; the deck's size divided by 6", 2, 13)
    stage: int = categorical("The observer's copies of it; the Labors left", 3, LABOR_COUNT + 1)


BELIEF_FEATURES = CategoricalSet(BeliefFeatures)


@implements(hooks.describe_secrets, SIGHT)
def describe_secrets(
    sight: LaborsSight, rules: Rules, opponent: int, features: Array, uniform: Array
) -> None:
    """Describe each kind. `uniform` gets a uniform deal's chance that a given copy is held."""
    holder = sight.opponents[opponent]
    unseen_total = int(sight.deck_size) - known_depth(sight)
    for index in range(rules.players - 1):
        unseen_total += unknown_cards(sight.opponents[index])
    unknown_in_hand = unknown_cards(holder)
    for kind in range(KIND_COUNT):
        copies = unseen_copies(sight, rules, kind)
        uniform[kind] = 0.0
        if unknown_in_hand and copies:
            uniform[kind] = unknown_in_hand / unseen_total
            _describe_kind(sight, holder, kind, copies, features[kind])


@inlined
def _describe_kind(
    sight: LaborsSight, holder: LaborsOpponent, kind: int, copies: int, features: BeliefFeatures
) -> None:
    known_copies = int(holder.known_hand[kind])
    known_kinds = kinds_held(holder.known_hand)
    revealed_uses = unrevealed_uses = 0
    fewest_lacking = 5  # the largest value that the feature tells apart
    for labor in range(LABOR_COUNT):
        if NEEDS[labor, kind] and sight.labors[labor]:
            revealed_uses += 1
            fewest_lacking = min(fewest_lacking, cards_lacking(known_kinds, labor))
        elif NEEDS[labor, kind] and not sight.labors_done[labor]:
            unrevealed_uses += 1

    # `joined` clips each fact but the first.
    features.kind = joined(kind, known_copies, 3)
    case = joined(min(known_copies, 1), revealed_uses, 4)
    features.demand = joined(case, fewest_lacking, 6)
    features.other_demand = joined(int(sight.adventure[kind]), unrevealed_uses, 5)
    features.copies = joined(min(copies, 8), int(sight.discard[kind]), 5)
    features.hand = joined(min(int(holder.hand_size), 8), unknown_cards(holder), 9)
    features.piles = joined(int(sight.discard_top[kind]), int(sight.deck_size) // 6, 13)
    features.stage = joined(min(int(sight.hand[kind]), 2), int(sight.labors_left), LABOR_COUNT + 1)


@implements(hooks.share_held, STATE)
def share_held(game: LaborsState, seat: int, holder: int, kind: int) -> tuple[int, int]:
    """Count the copies of `kind` that `seat` cannot locate, as (those of `holder`, all of them)."""
    held = unseen = 0
    for other in range(game.players):
        if other != seat:
            is_blind = game.sees[seat] == Sees.BLIND
            known_copies = 0 if is_blind else count_in(game, game.known_hands[seat, other], kind)
            unknown_copies = game.hands[other, kind] - known_copies
            unseen += unknown_copies
            if other == holder:
                held += unknown_copies
    for index in range(game.deck_size - game.known_deck[seat]):
        unseen += int(game.deck[index] == kind)
    return held, unseen
