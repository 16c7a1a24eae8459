"""The names and meanings of the scorer network's inputs in Brothers. features.py computes them.

The scorer rates each legal action from a `Summary` of the decision and the action's own
`ActionFeatures`. Stored policies (format twelve-policy 1) rely on the order of their fields.

A seat wins if the last brother alive is one of its hidden Favorites, and the other brothers are
strangers to it. A brother's support is the expected number of opponents who hold him as a Favorite.

Each turn draws two Active Brothers from the Fate deck, and only they can be attacked. A Save card
stops an attack. Fooled Again, Change Fate, Miraculous Recovery and Conspiracy are cards too (see
docs/brothers.md). A description that only names things, such as "Living Favorites", means their
number.
"""

import numpy as np

from twelve.agents.features.numeric import FeatureSet, feature
from twelve.agents.roster import Features
from twelve.envs.brothers.cards import BROTHER_COUNT, KIND_COUNT
from twelve.envs.brothers.state import ACTION_NAMES, MAX_PLAYERS, Phase
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.fields import Record

RANKED = 3  # the summary describes this many of the best-supported Favorites, and as many strangers
VALUES_PER_RANK = 3


class BrotherFeatures(Record):
    """The features of the brother whom an action attacks, saves, revives, dismisses or abandons."""

    is_favorite: float = feature("Whether the action's brother is a Favorite of this seat")
    is_doubled: float = feature("Whether this seat holds him more than once")
    is_dead: float = feature("Whether he is dead")
    support: float = feature("His support: the expected number of opponents who hold him")
    savers: float = feature("Opponents who have saved him")
    attackers: float = feature("Opponents who have attacked him")
    backing: float = feature("His support, with each opponent weighted by its hand size")
    known_saves: float = feature("The Saves known to be in the hands of his likely holders")
    support_to_come: float = feature(
        "His support among the opponents who get their chance to play a Save after this seat, not "
        "counting the attacker"
    )
    others_saves: float = feature("The square root of the opponents' saves of him")
    others_attacks: float = feature("The square root of the opponents' attacks on him")
    own_saves: float = feature("The square root of this seat's saves of him")
    own_attacks: float = feature("The square root of this seat's attacks on him")
    better_favorites: float = feature("Other living Favorites with at least as much support")
    lead_on_favorites: float = feature("His support less that of the best other living Favorite")
    lead_on_strangers: float = feature("His support less that of the best other living stranger")
    comes_next: float = feature("Whether he is known to be among the next two Fate cards")
    is_last_favorite: float = feature("Whether he is a Favorite, and only one Favorite is alive")


class OpponentFeatures(Record):
    """The features of the opponent at whom an event card, such as Spies, is aimed."""

    rival_cards: float = feature("The hand size of the opponent at whom the event is aimed")
    rival_saves: float = feature("The Saves known to be in that hand")
    rival_known_favorites: float = feature("How many of that opponent's Favorites are known")
    rival_shares: float = feature("How many of this seat's living Favorites it is expected to hold")
    rival_strangers: float = feature("How many living strangers it is expected to hold")
    rival_hostility: float = feature("How many of this seat's living Favorites it has attacked")


class ActionFeatures(OpponentFeatures, BrotherFeatures):
    """All the features of one action. Those that do not apply to it are 0."""

    copies_held: float = feature("Copies held of the card that is played, kept or discarded")
    on_deck: float = feature("How near the top of the deck that kind of card is known to be")


class Summary(Record):
    """The features of a decision as a whole."""

    phase: Array = feature("The kind of decision, one-hot", len(Phase))
    hand: Array = feature("The square root of the cards held, by kind", KIND_COUNT)
    best_favorites: Array = feature(
        "Three numbers for each of this seat's three living Favorites with the most support: 1 if "
        "there is such a brother, his support, and the opponents who have attacked him",
        VALUES_PER_RANK * RANKED,
    )
    best_strangers: Array = feature(
        "The same for strangers, the brothers who are not Favorites", VALUES_PER_RANK * RANKED
    )
    favorites: float = feature("Living Favorites")
    strangers: float = feature("Living strangers")
    favorite_share: float = feature("The share of the living brothers who are Favorites")
    endgame: float = feature("2 divided by the number of living brothers")
    can_attack: float = feature("Whether the hand can pay for an attack")
    hand_size: float = feature("Cards held")
    is_over_limit: float = feature("Whether the hand is over its limit")
    my_turn: float = feature("Whether it is this seat's turn")
    short_stall: float = feature("Turns since the last death, up to 40")
    long_stall: float = feature("The same, up to 255")
    players: float = feature("The number of players less four")
    few_players: float = feature("2 divided by the number of players")
    deck_size: float = feature("Cards in the deck")
    unseen_saves: float = feature("Saves that are neither in this hand nor in the discard pile")
    fooled_again_gone: float = feature("Fooled Again in the discard pile")
    change_fate_gone: float = feature("Change Fate in the discard pile")
    recovery_gone: float = feature("Miraculous Recovery in the discard pile")
    save_on_top: float = feature("Whether the deck's top card is known to be a Save")
    extra_turn: float = feature("Whether Conspiracy was played this turn")
    rivals_cards: float = feature("The opponents' mean hand size")
    rivals_saves: float = feature("The Saves known to be in their hands")
    turn_place: float = feature(
        "How many places to this seat's left the player sits whose turn it is"
    )
    dead_favorites: float = feature("This seat's Favorite cards whose brother is dead")
    dead_support: float = feature("The most support that a dead Favorite has")
    doubled_favorites: float = feature("Living Favorites that are held more than once")
    active: Array = feature("Active Brothers: the strangers, and then the Favorites", 2)
    active_support: Array = feature("Their support, in the same order", 2)
    target: Array = feature("Whether the attack's target is a stranger, and whether a Favorite", 2)
    target_support: Array = feature("His support, in the same order", 2)
    fate_discard: Array = feature("Living strangers, and living Favorites, in the Fate discard", 2)
    unseen_favorites: float = feature(
        "Favorite cards of living brothers that are neither held by this seat nor abandoned"
    )


class HolderEstimates(Record):
    """Which Favorites the opponents likely hold. Features are made from this, once per decision.

    By default, the hand-written rule `reading.chance_held` gives the probabilities. Its prior uses
    `favorite_count`, the Favorite cards per seat divided by the share of the brothers who have such
    cards in the game. If `is_learned` is set, `chances` holds a network's estimates (a learned
    belief), and those are used instead.
    """

    support: Array = feature("The expected number of opponents who hold a brother", BROTHER_COUNT)
    favorite_count: float = feature("The argument of that name for `chance_held`")
    is_learned: float = feature("Whether the caller has filled `chances` from a learned belief")
    chances: Array = feature(
        "The probability that an opponent holds a brother", MAX_PLAYERS - 1, BROTHER_COUNT
    )


def _action_groups() -> Array:
    """Return a group for each action. The actions of a group share one learned bias.

    The rules treat all brothers alike, and all opponents, so `kill:ivan` and `kill:victor` are in
    one group. Kinds of card differ, so an action that names one is in a group of its own.
    """
    symmetric_verbs = ("opponent", "kill", "revive", "dismiss", "abandon")
    group_names = []
    for name in ACTION_NAMES:
        verb = name.split(":")[0]
        group_names.append(verb if verb in symmetric_verbs else name)
    return np.array([group_names.index(name) for name in group_names])


FEATURES = Features(
    summary=FeatureSet(Summary),
    action=FeatureSet(ActionFeatures),
    scratch=FeatureSet(HolderEstimates),
    groups=_action_groups(),
    takes_belief=True,
)
