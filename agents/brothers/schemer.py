"""The scripted Brothers agent `schemer`, which protects the Favorites that opponents support most.

Favorites are the seat's hidden brothers, one of whom must be the last alive for it to win. The
others are strangers. The longer nobody dies, the fewer Favorites `schemer` protects. It rates each
legal action from its `sight` (its observation) and plays the highest. Passing is rated 0.

This agent is held out: the package's trained policies never train against it, and it shares no
rating rules with the scripted baseline `greedy`. So beating both says more than beating either.
"""

from twelve.agents.brothers.reading import has_dead_favorite, living_counts
from twelve.envs.brothers.cards import BROTHER_COUNT, FIRST_EVENT, Card
from twelve.envs.brothers.sight import BrothersSight
from twelve.envs.brothers.state import Action
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled

_TURNS_PER_CONCESSION = 18  # after so many turns without a death, it protects one Favorite less

# What an opponent adds to a brother's popularity, or takes from it.
_FRIEND = 1.0  # it has saved him, or is known to hold him
_ENEMY = 0.5  # it has only attacked him
# Ties go to the brother whom this seat has saved more often, and then to the higher index.
_OWN_SAVE_TIE_BREAK = 0.001
_INDEX_TIE_BREAK = 0.00001

# The priorities of cards, for keeping and discarding.
_NEEDED_SAVE = 7.0  # it wants one Save for each living Favorite, and one more
_STRONG_CARD = 6.5  # Accomplice, Fooled Again and Change Fate
_FIRST_KILL_OR_PLOT = 6.0  # the nth copy gets 1 / n of this
_RECOVERY_CARD = 5.0
_OTHER_CARD = 2.5
_SURPLUS_SAVE = 1.5

# The priorities of events.
_REGAIN_A_FAVORITE = 3.0
_DRAW_CARDS = 2.0
_OTHER_EVENT = 1.0

# These are so far apart that popularity decides only among strangers or among Favorites.
_ATTACK_STRANGER = 40.0
_ATTACK_FAVORITE = 20.0
_REVIVE_FAVORITE = 20.0


@compiled
def _popularity(sight: BrothersSight, players: int, brother: int) -> float:
    """Return a brother's friends less his enemies among the opponents. No two brothers tie."""
    popularity = 0.0
    for index in range(players - 1):
        opponent = sight.opponents[index]
        if opponent.saves[brother] or opponent.known_favorites[brother]:
            popularity += _FRIEND
        elif opponent.attacks[brother]:
            popularity -= _ENEMY
    return popularity + _OWN_SAVE_TIE_BREAK * int(sight.saves[brother]) + _INDEX_TIE_BREAK * brother


@compiled
def _protects(sight: BrothersSight, players: int, brother: int) -> bool:
    """Return whether a brother is among the most popular Favorites, whom the seat still defends.

    When no stranger is alive the seat wins in any case, and protects nobody.
    """
    living_favorites, living_strangers = living_counts(sight)
    if sight.favorites[brother] == 0 or living_strangers == 0:
        return False
    popularity = _popularity(sight, players, brother)
    more_popular = 0
    for other in range(BROTHER_COUNT):
        if sight.favorites[other] and not sight.dead[other]:
            more_popular += int(_popularity(sight, players, other) > popularity)
    concessions = int(sight.turns_since_death) // _TURNS_PER_CONCESSION
    return more_popular < max(1, living_favorites - concessions)


@compiled
def _card_priority(sight: BrothersSight, kind: int, other_copies: int) -> float:
    """Return how much the seat wants a card in a hand that has `other_copies` more of its kind."""
    if kind == Card.SAVE:
        living_favorites, _ = living_counts(sight)
        return _NEEDED_SAVE if other_copies < living_favorites + 1 else _SURPLUS_SAVE
    if kind == Card.KILL or kind == Card.PLOT:
        return _FIRST_KILL_OR_PLOT / (1 + other_copies)
    if kind == Card.ACCOMPLICE or kind == Card.FOOLED_AGAIN or kind == Card.CHANGE_FATE:
        return _STRONG_CARD
    return _RECOVERY_CARD if kind == Card.MIRACULOUS_RECOVERY else _OTHER_CARD


@compiled
def rate(sight: BrothersSight, players: int, action: int) -> float:
    """Return how much `schemer` likes a legal action other than passing.

    The actions of one type have consecutive numbers, and each member of `Action` is the first of
    its type. So each `action < Action.X` below selects the type that comes just before X.
    """
    if action < Action.OPPONENT:  # play an event
        card = action - Action.EVENT + FIRST_EVENT
        if card == Card.MIRACULOUS_RECOVERY or card == Card.CHANGE_FATE:
            return _REGAIN_A_FAVORITE if has_dead_favorite(sight) else -1.0
        draws = card == Card.ROYAL_SISTER or card == Card.CONJURATION or card == Card.CONSPIRACY
        return _DRAW_CARDS if draws else _OTHER_EVENT
    if action < Action.KILL:  # aim the event, at the opponent who has attacked the most Favorites
        opponent = sight.opponents[action - Action.OPPONENT]
        attacked_favorites = 0
        for brother in range(BROTHER_COUNT):
            was_attacked = sight.favorites[brother] > 0 and opponent.attacks[brother] > 0
            attacked_favorites += int(was_attacked)
        return float(attacked_favorites)
    if action < Action.PAY:  # attack a brother, preferring one whom few opponents would save
        victim = action - Action.KILL
        if _protects(sight, players, victim):
            return -1.0
        priority = _ATTACK_FAVORITE if sight.favorites[victim] else _ATTACK_STRANGER
        return priority - _popularity(sight, players, victim)
    if action < Action.SAVE:  # pay for the attack in the first legal way, to spare the Accomplice
        return float(Action.PAY - action)
    if action == Action.SAVE:
        return 1.0 if _protects(sight, players, marked(sight.target)) else -1.0
    if action == Action.FOOLED_AGAIN:  # cancel the Save of a stranger
        return 1.0 if sight.favorites[marked(sight.target)] == 0 else -1.0
    if action < Action.DISMISS:  # revive a brother
        revived = action - Action.REVIVE
        popularity = _popularity(sight, players, revived)
        return _REVIVE_FAVORITE + popularity if sight.favorites[revived] else popularity
    if action < Action.ABANDON:  # dismiss an Active Brother, who then cannot be attacked this turn
        return 1.0 if _protects(sight, players, action - Action.DISMISS) else 0.0
    if action < Action.KEEP:  # abandon a Favorite card, if possible a dead one
        return float(sight.dead[action - Action.ABANDON])
    if action < Action.DISCARD:  # keep one of three drawn cards
        kind = action - Action.KEEP
        return _card_priority(sight, kind, int(sight.hand[kind]))
    kind = action - Action.DISCARD
    return -_card_priority(sight, kind, int(sight.hand[kind]) - 1)
