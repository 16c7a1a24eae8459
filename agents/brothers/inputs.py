"""The scoring network's inputs in Brothers, by name. Their order is part of twelve-policy 1."""

import numpy as np

from twelve.agents.features.numeric import FeatureSet, feature
from twelve.agents.roster import Features
from twelve.envs.brothers.cards import BROTHER_COUNT, KIND_COUNT
from twelve.envs.brothers.state import ACTION_NAMES, MAX_PLAYERS, Phase
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.fields import Record

RANKED = 3  # the summary shows this many Favorites, and as many strangers


class BrotherFeatures(Record):
    """Of the brother whom an action attacks, saves, revives, dismisses or abandons."""

    is_favorite: float = feature("Whether he is a Favorite")
    is_doubled: float = feature("Whether he is held more than once")
    is_dead: float = feature("Whether he is dead")
    support: float = feature("How many opponents are likely to hold him")
    savers: float = feature("Opponents who have saved him")
    attackers: float = feature("Opponents who have attacked him")
    backing: float = feature("His likely holders, weighed by their hand sizes")
    known_saves: float = feature("The Saves known to be with his likely holders")
    support_to_come: float = feature("His likely holders who answer an attempt after this seat")
    others_saves: float = feature("The root of the opponents' saves of him")
    others_attacks: float = feature("The root of the opponents' attacks on him")
    own_saves: float = feature("The root of this seat's saves of him")
    own_attacks: float = feature("The root of this seat's attacks on him")
    better_favorites: float = feature("Other living Favorites with as much support")
    lead_on_favorites: float = feature("His support less the best other Favorite's")
    lead_on_strangers: float = feature("His support less the best other stranger's")
    comes_next: float = feature("Whether he is known to be among the next two Fate cards")
    is_last_favorite: float = feature("Whether he is a Favorite, and only one lives")


class RivalFeatures(Record):
    """Of the opponent at whom an event is aimed."""

    rival_cards: float = feature("The rival's hand size")
    rival_saves: float = feature("The Saves known to be in that hand")
    rival_known_favorites: float = feature("How many of the rival's Favorites are known")
    rival_shares: float = feature("The living Favorites that the rival is likely to share")
    rival_strangers: float = feature("The living strangers that the rival is likely to hold")
    rival_hostility: float = feature("The living Favorites that the rival has attacked")


class ActionFeatures(RivalFeatures, BrotherFeatures):
    copies_held: float = feature("Of the card that is played, kept or discarded")
    on_deck: float = feature("How near the top of the deck its kind is known to be")


class Summary(Record):
    """Where there are two numbers, the first is for strangers and the second for Favorites."""

    phase: Array = feature("The kind of decision", len(Phase))
    hand: Array = feature("The root of the cards held, by kind", KIND_COUNT)
    best_favorites: Array = feature(
        "For the best-supported living Favorites: 1, support and attackers", 3 * RANKED
    )
    best_strangers: Array = feature("The same for strangers", 3 * RANKED)
    favorites: float = feature("Living Favorites")
    strangers: float = feature("Living brothers who are not Favorites")
    favorite_share: float = feature("The share of the living who are Favorites")
    endgame: float = feature("Two over the number of the living")
    can_attack: float = feature("Whether the hand can pay for an attempt")
    hand_size: float = feature("Cards held")
    is_over_limit: float = feature("Whether the hand is over its limit")
    my_turn: float = feature("Whether it is this seat's turn")
    short_stall: float = feature("Turns since the last death, up to 40")
    long_stall: float = feature("The same, up to 255")
    players: float = feature("The number of players less four")
    few_players: float = feature("Two over the number of players")
    deck_size: float = feature("Cards in the deck")
    unseen_saves: float = feature("Saves that are neither held nor in the discard pile")
    fooled_again_gone: float = feature("Fooled Again in the discard pile")
    change_fate_gone: float = feature("Change Fate in the discard pile")
    recovery_gone: float = feature("Miraculous Recovery in the discard pile")
    save_on_top: float = feature("Whether the deck's top card is known to be a Save")
    extra_turn: float = feature("Whether Conspiracy was played this turn")
    rivals_cards: float = feature("The opponents' mean hand size")
    rivals_saves: float = feature("The Saves known to be in their hands")
    turn_place: float = feature("How far to the left the seat with the turn sits")
    dead_favorites: float = feature("Favorite cards whose brother is dead")
    dead_support: float = feature("The most support that a dead Favorite has")
    doubled_favorites: float = feature("Living Favorites that are held more than once")
    active: Array = feature("Active Brothers", 2)
    active_support: Array = feature("Their support", 2)
    target: Array = feature("The target of the attempt", 2)
    target_support: Array = feature("His support", 2)
    fate_discard: Array = feature("Living brothers in the Fate discard", 2)
    unseen_favorites: float = feature("Favorite cards of the living whose place is unknown")


class Beliefs(Record):
    """Worked out once for each decision."""

    support: Array = feature("How many opponents are likely to hold each brother", BROTHER_COUNT)
    favorites_each: float = feature("How many Favorites a seat holds")
    is_learned: float = feature("Whether `chances` is given, in place of `chance_held`")
    chances: Array = feature("That an opponent holds a brother", MAX_PLAYERS - 1, BROTHER_COUNT)


_BY_VERB = ("opponent", "kill", "revive", "dismiss", "abandon")
_NAMES = [name.split(":")[0] if name.startswith(_BY_VERB) else name for name in ACTION_NAMES]
_GROUPS = np.array([_NAMES.index(name) for name in _NAMES])
FEATURES = Features(
    FeatureSet(Summary), FeatureSet(ActionFeatures), FeatureSet(Beliefs), _GROUPS, takes_belief=True
)
