"""Computing the scorer network's inputs in Brothers. inputs.py says what each one means.

The scorer rates each legal action. Its inputs come from the seat's sight (its observation) alone.
Brothers and opponents are described by their properties and never by their index, so one network
can play at any player count. A seat wins if the last brother alive is one of its Favorites, which
it holds as hidden cards. Any other brother is a stranger to it. A brother's support is the expected
number of opponents who hold him.

The divisors scale each feature to a size of about 1. Stored policies rely on them. Adding or
multiplying by a boolean, in place of an `if`, avoids a branch that would be mispredicted.
"""

from collections.abc import Sequence

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers.inputs import (
    RANKED,
    VALUES_PER_RANK,
    ActionFeatures,
    BrotherFeatures,
    HolderEstimates,
    OpponentFeatures,
    Summary,
)
from twelve.agents.brothers.reading import chance_held, living_bits, living_counts
from twelve.envs.brothers.cards import (
    BROTHER_COUNT,
    FAVORITE_COPIES,
    FIRST_EVENT,
    KIND_COUNT,
    Card,
)
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.sight import SIGHT, BrothersSight
from twelve.envs.brothers.state import Action, BrothersRules
from twelve.envs.core.sight import card_at, marked
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import Array, compiled, implements, inlined
from twelve.envs.jit.words import nonzero_bits


@inlined
def _probability_held(
    sight: BrothersSight, index: int, brother: int, estimates: HolderEstimates
) -> float:
    """Return the probability that `sight.opponents[index]` holds a brother as a Favorite."""
    if estimates.is_learned:
        return float(estimates.chances[index, brother])
    return chance_held(sight, sight.opponents[index], brother, float(estimates.favorite_count))


@compiled
def _describe_brother(
    sight: BrothersSight,
    players: int,
    brother: int,
    estimates: HolderEstimates,
    features: BrotherFeatures,
) -> None:
    support = estimates.support
    is_favorite = sight.favorites[brother] > 0
    features.is_favorite = is_favorite
    features.is_doubled = sight.favorites[brother] > 1
    features.is_last_favorite = is_favorite and living_counts(sight)[0] == 1
    features.is_dead = sight.dead[brother]
    features.support = support[brother]
    # The brothers who can be attacked in a turn are drawn from the Fate deck. `known_fate` is
    # BROTHER_COUNT for its top card, if the seat has seen that, and one less for the next.
    features.comes_next = sight.known_fate[brother] > BROTHER_COUNT - 2

    # Describe how the seats have treated him, and who could save him now.
    saves = attacks = 0
    # The opponents from this seat's left up to the attacker get their chance to save him after this
    # seat does.
    answers_later = not sight.my_turn
    for index in range(players - 1):
        opponent = sight.opponents[index]
        saves += int(opponent.saves[brother])
        attacks += int(opponent.attacks[brother])
        features.savers += opponent.saves[brother] > 0
        features.attackers += 0.5 * (opponent.attacks[brother] > 0)
        probability = _probability_held(sight, index, brother, estimates)
        features.backing += probability * min(opponent.hand_size, 5) / 4
        features.known_saves += probability * min(opponent.known_hand[Card.SAVE], 2)
        answers_later &= not opponent.has_turn
        features.support_to_come += probability * answers_later
    features.others_saves = np.sqrt(saves) / 2
    features.others_attacks = np.sqrt(attacks) / 2
    features.own_saves = np.sqrt(np.float32(sight.saves[brother])) / 2
    features.own_attacks = np.sqrt(np.float32(sight.attacks[brother])) / 2

    # Compare his support with that of the other living brothers.
    other_living = living_bits(sight) & ~(1 << brother)
    favorites = nonzero_bits(sight.favorites)
    best_favorite_support = best_stranger_support = 0.0
    for other in each_bit(other_living & favorites):
        best_favorite_support = max(best_favorite_support, support[other])
        features.better_favorites += support[other] >= support[brother]
    for other in each_bit(other_living & ~favorites):
        best_stranger_support = max(best_stranger_support, support[other])
    features.lead_on_favorites = support[brother] - best_favorite_support
    features.lead_on_strangers = support[brother] - best_stranger_support


@compiled
def _describe_opponent(
    sight: BrothersSight, index: int, estimates: HolderEstimates, features: OpponentFeatures
) -> None:
    opponent = sight.opponents[index]
    features.rival_cards = opponent.hand_size / 4
    features.rival_saves = opponent.known_hand[Card.SAVE]
    for brother in range(BROTHER_COUNT):
        features.rival_known_favorites += opponent.known_favorites[brother] / 2
        if not sight.dead[brother]:
            is_favorite = sight.favorites[brother] > 0
            probability = _probability_held(sight, index, brother, estimates)
            features.rival_shares += probability * is_favorite
            features.rival_strangers += probability * (not is_favorite)
            features.rival_hostility += 0.5 * (is_favorite and opponent.attacks[brother] > 0)


@compiled
def _rank_brothers(
    sight: BrothersSight, players: int, candidates: int, support: Array, ranking: Array
) -> None:
    """Describe the `RANKED` best-supported brothers in the bit set `candidates`, best first.

    Each fills three entries of `ranking`: a 1 to show that he exists, his support, and half the
    number of opponents who have attacked him.
    """
    for rank in range(RANKED):
        best = -1
        best_support = -np.inf
        for brother in each_bit(candidates):
            best = brother if support[brother] > best_support else best
            best_support = max(best_support, support[brother])
        if best >= 0:
            candidates &= ~(1 << best)
            start = VALUES_PER_RANK * rank
            ranking[start] = 1
            ranking[start + 1] = support[best]
            for index in range(players - 1):
                ranking[start + 2] += 0.5 * (sight.opponents[index].attacks[best] > 0)


@compiled
def _summarize(
    sight: BrothersSight, rules: BrothersRules, support: Array, summary: Summary
) -> None:
    players = int(rules.players)

    # Describe the decision and the pace of the game.
    for phase in range(len(summary.phase)):
        summary.phase[phase] = sight.phase[phase]
    summary.my_turn = sight.my_turn
    summary.extra_turn = sight.extra_turn
    summary.short_stall = min(sight.turns_since_death, 40) / 20
    summary.long_stall = sight.turns_since_death / 128
    summary.players = (players - 4) / 4
    summary.few_players = 2 / players

    # Describe the hand, the deck and the discard pile.
    for kind in range(KIND_COUNT):
        summary.hand[kind] = np.sqrt(np.float32(sight.hand[kind]))
    summary.can_attack = can_attack(sight.hand)
    summary.hand_size = sight.hand_size / 4
    summary.is_over_limit = sight.hand_size > rules.hand_limit
    summary.deck_size = sight.deck_size / 30
    saves_in_play = int(rules.copies[Card.SAVE]) - int(sight.discard[Card.SAVE])
    summary.unseen_saves = (saves_in_play - int(sight.hand[Card.SAVE])) / 8
    summary.fooled_again_gone = sight.discard[Card.FOOLED_AGAIN]
    summary.change_fate_gone = sight.discard[Card.CHANGE_FATE]
    summary.recovery_gone = sight.discard[Card.MIRACULOUS_RECOVERY]
    summary.save_on_top = card_at(sight.known_deck, 0) == Card.SAVE

    # Describe the opponents.
    for index in range(players - 1):
        opponent = sight.opponents[index]
        summary.rivals_cards += opponent.hand_size / (4 * (players - 1))
        summary.rivals_saves += opponent.known_hand[Card.SAVE] / 2
        if opponent.has_turn:
            summary.turn_place = (index + 1) / players

    # Describe the brothers. `living`, `favorites` and `in_play` are bit sets of them.
    living = living_bits(sight)
    favorites = nonzero_bits(sight.favorites)
    in_play = nonzero_bits(sight.active) | nonzero_bits(sight.target)
    _rank_brothers(sight, players, living & favorites, support, summary.best_favorites)
    _rank_brothers(sight, players, living & ~favorites, support, summary.best_strangers)
    living_favorites, living_strangers = living_counts(sight)
    living_count = living_favorites + living_strangers
    summary.favorites = living_favorites / 2
    summary.strangers = living_strangers / 4
    summary.favorite_share = living_favorites / living_count
    summary.endgame = 2 / living_count
    for brother in each_bit(favorites & ~living):
        summary.dead_favorites += sight.favorites[brother] / 2
        summary.dead_support = max(summary.dead_support, support[brother])
    for brother in each_bit(living & in_play):
        is_favorite = favorites >> brother & 1  # as an index: strangers first, then Favorites
        summary.active[is_favorite] += sight.active[brother]
        summary.active_support[is_favorite] += sight.active[brother] * support[brother]
        summary.target[is_favorite] += sight.target[brother]
        summary.target_support[is_favorite] += sight.target[brother] * support[brother]
    for brother in each_bit(living):
        is_favorite = favorites >> brother & 1
        summary.doubled_favorites += sight.favorites[brother] > 1
        summary.fate_discard[is_favorite] += sight.fate_discard[brother] / 3
        unseen = FAVORITE_COPIES - int(sight.favorites[brother]) - int(sight.abandoned[brother])
        summary.unseen_favorites += unseen / 18


@implements(hooks.describe, SIGHT)
def describe(
    sight: BrothersSight,
    rules: BrothersRules,
    actions: Array,
    summary: Summary,
    features: Sequence[ActionFeatures],
    estimates: HolderEstimates,
) -> None:
    """Fill `summary` for the decision, and `features[i]` for each legal action `actions[i]`."""
    players = int(rules.players)
    brothers_dealt = int(rules.brother_count) if rules.living_favorites else BROTHER_COUNT
    estimates.favorite_count = int(rules.favorite_count) * BROTHER_COUNT / brothers_dealt
    for brother in range(BROTHER_COUNT):
        support = 0.0
        for index in range(players - 1):
            support += _probability_held(sight, index, brother, estimates)
        estimates.support[brother] = support
    _summarize(sight, rules, estimates.support, summary)

    for index in range(len(actions)):
        action = actions[index]
        action_features = features[index]
        # Find the brother or the kind of card that the action is about, if any. The actions of one
        # type have consecutive numbers, and each member of `Action` is the first of its type.
        brother = kind = -1
        if Action.EVENT <= action < Action.OPPONENT:
            kind = action - Action.EVENT + FIRST_EVENT
        elif Action.OPPONENT <= action < Action.KILL:
            _describe_opponent(sight, action - Action.OPPONENT, estimates, action_features)
        elif Action.KILL <= action < Action.PAY:
            brother = action - Action.KILL
        elif Action.SAVE <= action < Action.REVIVE:  # save, or cancel a Save
            brother = marked(sight.target)
        elif Action.REVIVE <= action < Action.KEEP:  # revive, dismiss or abandon
            brother = (action - Action.REVIVE) % BROTHER_COUNT
        elif action >= Action.KEEP:  # keep or discard
            kind = (action - Action.KEEP) % KIND_COUNT
        if brother >= 0:
            _describe_brother(sight, players, brother, estimates, action_features)
        if kind >= 0:
            action_features.copies_held = sight.hand[kind] / 2
            action_features.on_deck = sight.known_deck[kind] / 64  # 1 on top, 1/2 next, and so on
