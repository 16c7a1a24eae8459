"""What the scoring network is told about a Brothers decision, all of it from the observation.

Brothers and opponents are described, never named, so one network can take any table.
"""

from collections.abc import Sequence

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers.inputs import (
    RANKED,
    ActionFeatures,
    Beliefs,
    BrotherFeatures,
    RivalFeatures,
    Summary,
)
from twelve.agents.brothers.reading import chance_held, living_bits, living_counts
from twelve.envs.brothers.cards import BROTHER_COUNT, FIRST_EVENT, KIND_COUNT, Card
from twelve.envs.brothers.rules import can_attack
from twelve.envs.brothers.sight import SIGHT, BrothersSight
from twelve.envs.brothers.state import Action, BrothersRules
from twelve.envs.core.sight import card_at, marked
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import Array, compiled, implements, inlined
from twelve.envs.jit.words import nonzero_bits


@inlined
def _chance(sight: BrothersSight, index: int, brother: int, beliefs: Beliefs) -> float:
    """That the opponent at `index` holds `brother`."""
    if beliefs.is_learned:
        return float(beliefs.chances[index, brother])
    return chance_held(sight, sight.opponents[index], brother, int(beliefs.favorites_each))


@compiled
def _describe_brother(
    sight: BrothersSight, players: int, brother: int, beliefs: Beliefs, out: BrotherFeatures
) -> None:
    support = beliefs.support
    is_favorite = sight.favorites[brother] > 0
    out.is_favorite = is_favorite
    out.is_doubled = sight.favorites[brother] > 1
    out.is_dead = sight.dead[brother]
    out.support = support[brother]
    saves = attacks = 0
    answers_later = not sight.my_turn
    for index in range(players - 1):
        opponent = sight.opponents[index]
        saves += int(opponent.saves[brother])
        attacks += int(opponent.attacks[brother])
        out.savers += opponent.saves[brother] > 0
        out.attackers += 0.5 * (opponent.attacks[brother] > 0)
        chance = _chance(sight, index, brother, beliefs)
        out.backing += chance * min(opponent.hand_size, 5) / 4
        out.known_saves += chance * min(opponent.known_hand[Card.SAVE], 2)
        answers_later &= not opponent.has_turn
        out.support_to_come += chance * answers_later
    out.others_saves = np.sqrt(saves) / 2
    out.others_attacks = np.sqrt(attacks) / 2
    out.own_saves = np.sqrt(np.float32(sight.saves[brother])) / 2
    out.own_attacks = np.sqrt(np.float32(sight.attacks[brother])) / 2
    best_favorite = best_stranger = 0.0
    others, favorites = living_bits(sight) & ~(1 << brother), nonzero_bits(sight.favorites)
    for other in each_bit(others & favorites):
        best_favorite = max(best_favorite, support[other])
        out.better_favorites += support[other] >= support[brother]
    for other in each_bit(others & ~favorites):
        best_stranger = max(best_stranger, support[other])
    out.lead_on_favorites = support[brother] - best_favorite
    out.lead_on_strangers = support[brother] - best_stranger
    out.comes_next = sight.known_fate[brother] > BROTHER_COUNT - 2
    out.is_last_favorite = is_favorite and living_counts(sight)[0] == 1


@compiled
def _describe_rival(sight: BrothersSight, index: int, beliefs: Beliefs, out: RivalFeatures) -> None:
    opponent = sight.opponents[index]
    out.rival_cards = opponent.hand_size / 4
    out.rival_saves = opponent.known_hand[Card.SAVE]
    for brother in range(BROTHER_COUNT):
        out.rival_known_favorites += opponent.known_favorites[brother] / 2
        if not sight.dead[brother]:
            chance = _chance(sight, index, brother, beliefs)
            out.rival_shares += chance * (sight.favorites[brother] > 0)
            out.rival_strangers += chance * (sight.favorites[brother] == 0)
            out.rival_hostility += 0.5 * (
                sight.favorites[brother] > 0 and opponent.attacks[brother] > 0
            )


@compiled
def _rank_brothers(
    sight: BrothersSight, players: int, candidates: int, support: Array, out: Array
) -> None:
    for rank in range(RANKED):
        best, most = -1, -np.inf
        for brother in each_bit(candidates):
            best, most = brother if support[brother] > most else best, max(most, support[brother])
        if best >= 0:
            candidates &= ~(1 << best)
            out[3 * rank] = 1
            out[3 * rank + 1] = support[best]
            for index in range(players - 1):
                out[3 * rank + 2] += 0.5 * (sight.opponents[index].attacks[best] > 0)


@compiled
def _summarize(sight: BrothersSight, rules: BrothersRules, support: Array, out: Summary) -> None:
    players = int(rules.players)
    for phase in range(len(out.phase)):
        out.phase[phase] = sight.phase[phase]
    for kind in range(KIND_COUNT):
        out.hand[kind] = np.sqrt(np.float32(sight.hand[kind]))
    living, held = living_bits(sight), nonzero_bits(sight.favorites)
    _rank_brothers(sight, players, living & held, support, out.best_favorites)
    _rank_brothers(sight, players, living & ~held, support, out.best_strangers)
    favorites, strangers = living_counts(sight)
    out.favorites = favorites / 2
    out.strangers = strangers / 4
    out.favorite_share = favorites / (favorites + strangers)
    out.endgame = 2 / (favorites + strangers)
    out.can_attack = can_attack(sight.hand)
    out.hand_size = sight.hand_size / 4
    out.is_over_limit = sight.hand_size > rules.hand_limit
    out.my_turn = sight.my_turn
    out.short_stall = min(sight.turns_since_death, 40) / 20
    out.long_stall = sight.turns_since_death / 128
    out.players = (players - 4) / 4
    out.few_players = 2 / players
    out.deck_size = sight.deck_size / 30
    out.unseen_saves = (
        int(rules.copies[Card.SAVE]) - int(sight.discard[Card.SAVE]) - int(sight.hand[Card.SAVE])
    ) / 8
    out.fooled_again_gone = sight.discard[Card.FOOLED_AGAIN]
    out.change_fate_gone = sight.discard[Card.CHANGE_FATE]
    out.recovery_gone = sight.discard[Card.MIRACULOUS_RECOVERY]
    out.save_on_top = card_at(sight.known_deck, 0) == Card.SAVE
    out.extra_turn = sight.extra_turn
    for index in range(players - 1):
        opponent = sight.opponents[index]
        out.rivals_cards += opponent.hand_size / (4 * (players - 1))
        out.rivals_saves += opponent.known_hand[Card.SAVE] / 2
        if opponent.has_turn:
            out.turn_place = (index + 1) / players
    for brother in each_bit(held & ~living):
        out.dead_favorites += sight.favorites[brother] / 2
        out.dead_support = max(out.dead_support, support[brother])
    for brother in each_bit(living & (nonzero_bits(sight.active) | nonzero_bits(sight.target))):
        mine = held >> brother & 1
        out.active[mine] += sight.active[brother]
        out.active_support[mine] += sight.active[brother] * support[brother]
        out.target[mine] += sight.target[brother]
        out.target_support[mine] += sight.target[brother] * support[brother]
    for brother in each_bit(living):
        out.doubled_favorites += sight.favorites[brother] > 1
        out.fate_discard[held >> brother & 1] += sight.fate_discard[brother] / 3
        out.unseen_favorites += (
            3 - int(sight.favorites[brother]) - int(sight.abandoned[brother])
        ) / 18


@implements(hooks.describe, SIGHT)
def describe(
    sight: BrothersSight,
    rules: BrothersRules,
    actions: Array,
    summary: Summary,
    features: Sequence[ActionFeatures],
    beliefs: Beliefs,
) -> None:
    players, beliefs.favorites_each = int(rules.players), rules.favorite_count
    for brother in range(BROTHER_COUNT):
        support = 0.0
        for index in range(players - 1):
            support += _chance(sight, index, brother, beliefs)
        beliefs.support[brother] = support
    _summarize(sight, rules, beliefs.support, summary)
    for index in range(len(actions)):
        action, out = actions[index], features[index]
        brother = kind = -1
        if Action.EVENT <= action < Action.OPPONENT:
            kind = action - Action.EVENT + FIRST_EVENT
        elif Action.OPPONENT <= action < Action.KILL:
            _describe_rival(sight, action - Action.OPPONENT, beliefs, out)
        elif Action.KILL <= action < Action.PAY:
            brother = action - Action.KILL
        elif Action.SAVE <= action < Action.REVIVE:
            brother = marked(sight.target)
        elif Action.REVIVE <= action < Action.KEEP:
            brother = (action - Action.REVIVE) % BROTHER_COUNT  # or to dismiss, or abandon
        elif action >= Action.KEEP:
            kind = (action - Action.KEEP) % KIND_COUNT  # or to discard
        if brother >= 0:
            _describe_brother(sight, players, brother, beliefs, out)
        if kind >= 0:
            out.copies_held = sight.hand[kind] / 2
            out.on_deck = sight.known_deck[kind] / 64
