"""The held-out Brothers heuristic: it ranks the brothers, and concedes more as time passes.

It shares no valuation with `greedy`, so beating both says more than beating either.
"""

from twelve.agents.brothers.reading import has_dead_favorite, living_counts
from twelve.envs.brothers.cards import BROTHER_COUNT, FIRST_EVENT, Card
from twelve.envs.brothers.sight import BrothersSight
from twelve.envs.brothers.state import Action
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled

_TURNS_PER_CONCESSION = 18


@compiled
def _standing(sight: BrothersSight, players: int, brother: int) -> float:
    """Friends less enemies at the table. The small last term breaks ties the same way each time."""
    standing = 0.0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        if opponent.saves[brother] or opponent.known_favorites[brother]:
            standing += 1.0
        elif opponent.attacks[brother]:
            standing -= 0.5
    return standing + 0.001 * int(sight.saves[brother]) + 0.00001 * brother


@compiled
def _protects(sight: BrothersSight, players: int, brother: int) -> bool:
    favorites, strangers = living_counts(sight)
    if sight.favorites[brother] == 0 or strangers == 0:
        return False
    better = 0
    for other in range(BROTHER_COUNT):
        if sight.favorites[other] and not sight.dead[other]:
            better += int(_standing(sight, players, other) > _standing(sight, players, brother))
    return better < max(1, favorites - int(sight.turns_since_death) // _TURNS_PER_CONCESSION)


@compiled
def _card_rank(sight: BrothersSight, kind: int, copies_kept: int) -> float:
    if kind == Card.SAVE:
        return 7.0 if copies_kept < living_counts(sight)[0] + 1 else 1.5
    if kind == Card.KILL or kind == Card.PLOT:
        return 6.0 / (1 + copies_kept)
    if kind == Card.ACCOMPLICE or kind == Card.FOOLED_AGAIN or kind == Card.CHANGE_FATE:
        return 6.5
    return 5.0 if kind == Card.MIRACULOUS_RECOVERY else 2.5


@compiled
def rate(sight: BrothersSight, players: int, action: int) -> float:
    if action < Action.OPPONENT:
        card = action - Action.EVENT + FIRST_EVENT
        if card == Card.MIRACULOUS_RECOVERY or card == Card.CHANGE_FATE:
            return 3.0 if has_dead_favorite(sight) else -1.0
        draws = card == Card.ROYAL_SISTER or card == Card.CONJURATION or card == Card.CONSPIRACY
        return 2.0 if draws else 1.0
    if action < Action.KILL:
        opponent, hostility = sight.opponents[action - Action.OPPONENT], 0
        for brother in range(BROTHER_COUNT):
            hostility += int(sight.favorites[brother] > 0 and opponent.attacks[brother] > 0)
        return float(hostility)
    if action < Action.PAY:
        victim = action - Action.KILL
        if _protects(sight, players, victim):
            return -1.0
        return (20.0 if sight.favorites[victim] else 40.0) - _standing(sight, players, victim)
    if action < Action.SAVE:
        return float(Action.PAY - action)
    if action == Action.SAVE:
        return 1.0 if _protects(sight, players, marked(sight.target)) else -1.0
    if action == Action.FOOLED_AGAIN:
        return 1.0 if sight.favorites[marked(sight.target)] == 0 else -1.0
    if action < Action.DISMISS:
        standing = _standing(sight, players, action - Action.REVIVE)
        return 20.0 + standing if sight.favorites[action - Action.REVIVE] else standing
    if action < Action.ABANDON:
        return 1.0 * (_protects(sight, players, action - Action.DISMISS))
    if action < Action.KEEP:
        return float(sight.dead[action - Action.ABANDON])
    if action < Action.DISCARD:
        return _card_rank(sight, action - Action.KEEP, int(sight.hand[action - Action.KEEP]))
    return -_card_rank(sight, action - Action.DISCARD, int(sight.hand[action - Action.DISCARD]) - 1)
