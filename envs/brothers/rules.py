"""The rules of Twelve Brothers, as compiled functions that change a game record in place.

A game record holds one game's true state, and `state.py` declares its fields. Each seat is secretly
dealt a few of the twelve brothers, its Favorites, and wins if one of them is the last alive. A turn
has the rulebook's six phases:

1. Plot: draw an Action card (`apply`, at `Phase.START`).
2. Fate: draw two brothers from the Fate deck, who are Active for this turn (`fate.activate`).
3. Event: play at most one Event card (`_play_event`, `_finish_event`).
4. Kill: optionally discard a Plot card and a Kill card to attack an Active Brother (`_attack`). The
   rulebook calls this an Assassination Attempt.
5. Save: each seat in turn may play a Save card for him (`_save`), which the card Fooled Again can
   negate. If no Save stands, he dies (`_ask_next_seat`).
6. End: discard down to the hand limit (`_end_phase`).

The engine calls `list_legal` and `apply` alternately, and plays an action itself if it is the only
legal one. `game.phase` says which choice is due, and `game.seat` whose it is. That seat differs
from `game.turn_seat`, the seat whose turn it is, only while seats respond to an attack. `note`
records what happened, for the log. Sets are integers with a bit for each member.
"""

from twelve.envs.brothers import fate, favorites
from twelve.envs.brothers.cards import (
    BROTHER_COUNT,
    FAVORITE_COPIES,
    FIRST_EVENT,
    KIND_COUNT,
    PAYMENTS,
    Card,
)
from twelve.envs.brothers.events import BrothersEvent
from twelve.envs.brothers.state import (
    ACTIVE_PER_TURN,
    MAX_DEED_COUNT,
    STATE,
    Action,
    BrothersState,
    Phase,
)
from twelve.envs.core import engine, hands
from twelve.envs.core.chance import as_set, begin_turn, shuffle_set
from twelve.envs.core.events import Event, note
from twelve.envs.core.state import NOBODY, Sees, Status, allow, allow_each, left_of, pass_turn
from twelve.envs.jit.compiled import Array, compiled, implements, inlined
from twelve.envs.jit.records import fill
from twelve.envs.jit.words import nonzero_bits

_ALL_BROTHERS = (1 << BROTHER_COUNT) - 1
# The Event cards that need an opponent who holds a card.
_AIMED_AT_A_HAND = (1 << Card.INTRIGUE) | (1 << Card.MISLEAD) | (1 << Card.SPIES)
_MISLEAD_DISCARDS = 2


@implements(engine.set_up, STATE)
def set_up(game: BrothersState) -> None:
    """Deal the Favorites and the hands, and shuffle the Fate deck."""
    game.target = NOBODY
    game.saver = NOBODY
    fill(game.undealt, FAVORITE_COPIES)
    favorites.complete_favorites(game)
    hands.deal_hands(game)
    shuffle_set(game, _ALL_BROTHERS, game.fate, 0)
    game.fate_size = game.brother_count
    game.living = game.brother_count
    # If the options ask for fewer than twelve brothers, those on top of the Fate deck start dead.
    for index in range(game.brother_count, BROTHER_COUNT):
        game.dead[game.fate[index]] = 1
        game.fate[index] = 0
    if game.living_favorites:
        favorites.set_aside_dead_favorites(game)


@compiled
def can_pay(hand: Array, payment: int) -> bool:
    """Return whether a hand, given as counts by kind, holds both cards of `PAYMENTS[payment]`."""
    # Here and in `can_attack`, bitwise operators avoid the branches of `and` and `or`.
    return bool((hand[PAYMENTS[payment, 0]] > 0) & (hand[PAYMENTS[payment, 1]] > 0))


@compiled
def can_attack(hand: Array) -> bool:
    """Return whether a hand, given as counts by kind, can pay for an attack in any way."""
    return can_pay(hand, 0) | can_pay(hand, 1) | can_pay(hand, 2)


@compiled
def _allow_events(game: BrothersState) -> None:
    """List the Event cards in the hand, except those that have nobody to be played on."""
    playable = nonzero_bits(game.hands[game.seat])
    opponents_with_cards = nonzero_bits(game.hand_sizes) & ~(1 << int(game.seat))
    if opponents_with_cards == 0:
        playable &= ~_AIMED_AT_A_HAND
    # Miraculous Recovery needs a dead brother. Shifting a 0 or 1 clears its bit without a branch.
    is_nobody_dead = int(game.living == BROTHER_COUNT)
    playable &= ~(is_nobody_dead << Card.MIRACULOUS_RECOVERY.value)
    allow_each(game, Action.EVENT, KIND_COUNT - FIRST_EVENT, playable >> FIRST_EVENT)


@implements(engine.list_legal, STATE)
def list_legal(game: BrothersState) -> None:
    """List the actions that the seat to move may take in the current phase.

    `allow` lists one action if its last argument is true. `allow_each` lists an action for each
    member of a set.
    """
    phase = game.phase
    hand = game.hands[game.seat]
    if phase == Phase.START:
        allow(game, Action.PASS, True)
    elif phase == Phase.EVENT:
        allow(game, Action.PASS, True)
        _allow_events(game)
    elif phase == Phase.KILL:
        allow(game, Action.PASS, True)
        # Multiplying by 0 empties the set, without a branch, if the hand cannot pay.
        targets = fate.active_bits(game) * int(can_attack(hand))
        allow_each(game, Action.KILL, BROTHER_COUNT, targets)
    elif phase == Phase.PAY:
        for payment in range(len(PAYMENTS)):
            allow(game, Action.PAY + payment, can_pay(hand, payment))
    elif phase == Phase.SAVE:
        allow(game, Action.PASS, True)
        allow(game, Action.SAVE, hand[Card.SAVE] > 0)
    elif phase == Phase.FOOLED_AGAIN:
        allow(game, Action.PASS, True)
        allow(game, Action.FOOLED_AGAIN, True)  # Only a seat that holds the card is asked.
    elif phase == Phase.DISCARD:
        hands.allow_discards(game, Action.DISCARD)
    elif phase == Phase.KEEP:
        hands.allow_keeps(game, Action.KEEP)
    elif phase == Phase.DISMISS:
        allow_each(game, Action.DISMISS, BROTHER_COUNT, fate.active_bits(game))
    elif phase == Phase.REVIVE:
        allow_each(game, Action.REVIVE, BROTHER_COUNT, nonzero_bits(game.dead))
    elif phase == Phase.ABANDON:
        for brother in range(BROTHER_COUNT):
            is_held = favorites.copies_held(game, game.seat, brother) > 0
            allow(game, Action.ABANDON + brother, is_held)
    else:
        # Intrigue, Mislead and Spies need an opponent who holds cards. Subterfuge looks at a
        # Favorite, so it can be played on any opponent.
        for places in range(1, game.players):
            holds_cards = game.hand_sizes[left_of(game, game.seat, places)] > 0
            allow(game, Action.OPPONENT + places - 1, holds_cards or phase == Phase.SUBTERFUGE)


@implements(engine.apply, STATE)
def apply(game: BrothersState, action: int) -> None:
    """Carry out one legal action, and go on to the phase that follows it."""
    phase = game.phase
    if phase == Phase.START:
        begin_turn(game)
        hands.draw(game, 1)
        fate.activate(game, ACTIVE_PER_TURN)
        game.phase = Phase.EVENT
    elif phase == Phase.EVENT:
        game.phase = Phase.KILL  # A card that needs a choice replaces this with its own phase.
        if action != Action.PASS:
            _play_event(game, action - Action.EVENT + FIRST_EVENT)
    elif phase == Phase.KILL:
        if action == Action.PASS:
            _end_phase(game)
        else:
            game.target = action - Action.KILL
            game.phase = Phase.PAY
    elif phase == Phase.PAY:
        _attack(game, action - Action.PAY)
    elif phase == Phase.SAVE:
        if action == Action.SAVE:
            _save(game)
        else:
            _ask_next_seat(game)
    elif phase == Phase.FOOLED_AGAIN:
        if action == Action.FOOLED_AGAIN:
            _negate_save(game)
        else:
            _ask_next_to_negate(game)
    elif phase == Phase.DISCARD:
        hands.discard(game, game.seat, action - Action.DISCARD, Event.DISCARD)
        _end_phase(game)
    else:
        _finish_event(game, action)


@inlined
def _play_event(game: BrothersState, card: int) -> None:
    """Discard an Event card, and then carry it out or ask for the choice that it needs."""
    hands.discard(game, game.seat, card, Event.PLAY)
    if card == Card.INTRIGUE:
        game.phase = Phase.INTRIGUE
    elif card == Card.SUBTERFUGE:
        game.phase = Phase.SUBTERFUGE
    elif card == Card.MISLEAD:
        game.phase = Phase.MISLEAD
    elif card == Card.SPIES:
        game.phase = Phase.SPIES
    elif card == Card.MIRACULOUS_RECOVERY:
        game.phase = Phase.REVIVE
    elif card == Card.CHANGE_FATE:
        game.phase = Phase.ABANDON
    elif card == Card.CONJURATION:
        hands.make_offer(game)  # Draw three cards, of which one will be kept.
        game.phase = Phase.KEEP
    elif card == Card.MANIPULATION:
        # Draw two more brothers, or as many others as are alive.
        fate.activate(game, min(ACTIVE_PER_TURN, game.living - ACTIVE_PER_TURN))
        _dismiss_down_to_two(game)
    elif card == Card.NOT_THE_TIME:
        # Both are discarded before the draw, so a reshuffle may bring them back.
        for _ in range(ACTIVE_PER_TURN):
            _dismiss(game, game.active[0])
        fate.activate(game, ACTIVE_PER_TURN)
    elif card == Card.FORTUNE_TELLER:
        hands.look_at_deck(game)  # See the top seven cards.
    elif card == Card.DIVINATION:
        # See the whole Fate deck, in order.
        game.known_fate[game.seat] = game.fate_size
        note(game, BrothersEvent.LOOK_AT_FATE, game.seat, NOBODY, game.fate_size)
    elif card == Card.CONSPIRACY:
        game.extra_turn = 1
    elif card == Card.ROYAL_SISTER:
        hands.draw(game, 2)


@compiled
def _finish_event(game: BrothersState, action: int) -> None:
    """Carry out the choice that an Event card asked for, and go on to the Kill phase."""
    phase = game.phase
    game.phase = Phase.KILL
    if phase == Phase.KEEP:
        hands.keep(game, action - Action.KEEP)
    elif phase == Phase.REVIVE:
        _revive(game, action - Action.REVIVE)
    elif phase == Phase.ABANDON:
        favorites.change_favorite(game, action - Action.ABANDON)
    elif phase == Phase.DISMISS:
        _dismiss(game, action - Action.DISMISS)
        _dismiss_down_to_two(game)
    else:
        opponent = left_of(game, game.seat, action - Action.OPPONENT + 1)
        if phase == Phase.INTRIGUE:
            hands.steal(game, opponent)
        elif phase == Phase.SUBTERFUGE:
            favorites.look_at_favorite(game, opponent)
        elif phase == Phase.SPIES:
            hands.look_at_hand(game, opponent)
        else:
            # Mislead makes the opponent discard two random cards, or its only one.
            for _ in range(min(_MISLEAD_DISCARDS, game.hand_sizes[opponent])):
                kind = hands.random_card(game, opponent)
                hands.discard(game, opponent, kind, Event.DISCARD)


@compiled
def _dismiss(game: BrothersState, brother: int) -> None:
    """Move an Active Brother to the Fate discard pile."""
    fate.deactivate(game, brother)
    fate.put_on_fate_discard(game, brother)
    note(game, BrothersEvent.DISMISS, game.seat, brother, NOBODY)


@compiled
def _dismiss_down_to_two(game: BrothersState) -> None:
    """After Manipulation, ask for a brother to dismiss if more than two are still Active."""
    if game.active_count > ACTIVE_PER_TURN:
        game.phase = Phase.DISMISS


@compiled
def _revive(game: BrothersState, brother: int) -> None:
    """Carry out Miraculous Recovery: a dead brother lives again, in the Fate discard pile."""
    game.dead[brother] = 0
    game.living += 1
    fate.put_on_fate_discard(game, brother)
    note(game, BrothersEvent.REVIVE, game.seat, brother, NOBODY)


@compiled
def _count_deed(counts: Array, seat: int, brother: int) -> None:
    """Add one to a seat's attacks or saves on a brother. No rule depends on these counts."""
    counts[seat, brother] = min(int(counts[seat, brother]) + 1, MAX_DEED_COUNT)


@inlined
def _attack(game: BrothersState, payment: int) -> None:
    """Pay for the attack on `game.target`, and begin the Save phase on the attacker's left."""
    for card in PAYMENTS[payment]:
        hands.discard(game, game.seat, card, Event.PLAY)
    _count_deed(game.attacks, game.seat, game.target)
    # The other Active Brother does the killing, which matters only to the log.
    killer = game.active[1] if game.active[0] == game.target else game.active[0]
    note(game, BrothersEvent.ATTACK, game.seat, game.target, killer)
    game.seat = left_of(game, game.seat, 1)
    game.phase = Phase.SAVE


@inlined
def _ask_next_seat(game: BrothersState) -> None:
    """After a seat plays no Save, ask the seat on its left. The attacker is asked last.

    If the attacker passes too, the target dies. The game ends at once if one brother is left.
    """
    if game.seat != game.turn_seat:
        game.seat = left_of(game, game.seat, 1)
        return
    fate.deactivate(game, game.target)
    game.dead[game.target] = 1
    game.living -= 1
    game.turns_since_death = 0
    note(game, BrothersEvent.DEATH, game.seat, game.target, NOBODY)
    game.target = NOBODY
    if game.living == 1:
        game.status = Status.TERMINATED
    else:
        _end_phase(game)


@inlined
def _save(game: BrothersState) -> None:
    """Play a Save for the target, and give the other seats their chance to negate it."""
    game.saver = game.seat
    hands.discard(game, game.saver, Card.SAVE, Event.PLAY)
    _count_deed(game.saves, game.saver, game.target)
    note(game, BrothersEvent.SAVE, game.saver, game.target, NOBODY)
    _ask_next_to_negate(game)


@inlined
def _ask_next_to_negate(game: BrothersState) -> None:
    """Ask the next seat to the left that may play Fooled Again against the Save.

    Once every seat but the saver has had its chance, the Save stands and the target survives.
    """
    seat = left_of(game, game.seat, 1)
    while seat != game.saver:
        may_answer = seat == game.turn_seat or not game.only_attacker_negates
        if may_answer and game.hands[seat, Card.FOOLED_AGAIN] > 0:
            game.seat = seat
            game.phase = Phase.FOOLED_AGAIN
            return
        seat = left_of(game, seat, 1)
    _survive(game)


@compiled
def _negate_save(game: BrothersState) -> None:
    """Play Fooled Again. The saver is asked once more, and may play another Save."""
    hands.discard(game, game.seat, Card.FOOLED_AGAIN, Event.PLAY)
    game.seat = game.saver
    game.saver = NOBODY
    game.phase = Phase.SAVE


@inlined
def _survive(game: BrothersState) -> None:
    """End an attack that a Save has stopped, and go on to the attacker's End phase."""
    game.seat = game.turn_seat
    note(game, BrothersEvent.SURVIVAL, game.seat, game.target, NOBODY)
    game.target = NOBODY
    game.saver = NOBODY
    _end_phase(game)


@inlined
def _end_phase(game: BrothersState) -> None:
    """Ask for a discard if the hand is over its limit, and otherwise end the turn.

    The surviving Active Brothers are discarded. The turn passes to the left, unless Conspiracy gave
    this seat another.
    """
    if game.hand_sizes[game.seat] > game.hand_limit:
        game.phase = Phase.DISCARD
        return
    fate.discard_active(game)
    game.turns_since_death += 1
    game.phase = Phase.START
    pass_turn(game, 0 if game.extra_turn else 1)
    game.extra_turn = 0


@implements(engine.progress, STATE)
def progress(game: BrothersState, seat: int) -> float:
    """Return the share of the living brothers who are the seat's Favorites, for reward shaping."""
    living_favorites = 0
    for brother in range(BROTHER_COUNT):
        is_favorite = favorites.copies_held(game, seat, brother) > 0
        living_favorites += int(is_favorite & (game.dead[brother] == 0))
    return living_favorites / int(game.living)


@implements(engine.result, STATE)
def result(game: BrothersState, seat: int) -> float:
    """Return 1 if the last brother alive is a Favorite of the seat, and otherwise 0."""
    return progress(game, seat)  # With one brother left, the share is all or nothing.


@implements(engine.forget_secrets, STATE)
def forget_secrets(game: BrothersState, viewer: int) -> None:
    """Erase what `viewer` has seen of Favorites and the Fate deck.

    The engine calls this if the option `recall` limits what seats remember.
    """
    fill(game.known_favorites[viewer], 0)
    game.known_fate[viewer] = 0


@implements(engine.resample_secrets, STATE)
def resample_secrets(game: BrothersState, viewer: int) -> None:
    """Deal afresh the Favorites and Fate cards that `viewer` has not seen, for use in a search."""
    favorites.resample_favorites(game, viewer)
    unseen = as_set(game.fate, game.fate_size - game.known_fate[viewer])
    shuffle_set(game, unseen, game.fate, 0)
    if game.sees[viewer] == Sees.BLIND:
        # Otherwise a search could read the others' deeds from the copy.
        for other in range(game.players):
            if other != viewer:
                fill(game.attacks[other], 0)
                fill(game.saves[other], 0)
