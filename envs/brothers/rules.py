"""The rules of Twelve Brothers."""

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
from twelve.envs.brothers.state import ACTIVE, COUNT_MAX, STATE, Action, BrothersState, Phase
from twelve.envs.core import engine, hands
from twelve.envs.core.chance import as_set, begin_turn, shuffle_set
from twelve.envs.core.events import Event, note
from twelve.envs.core.state import NOBODY, Status, allow, allow_each, left_of, pass_turn
from twelve.envs.jit.compiled import Array, compiled, implements, inlined
from twelve.envs.jit.records import fill
from twelve.envs.jit.words import nonzero_bits

_AIMED_AT_A_HAND = 1 << Card.INTRIGUE | 1 << Card.MISLEAD | 1 << Card.SPIES


@implements(engine.set_up, STATE)
def set_up(game: BrothersState) -> None:
    game.target = game.saver = NOBODY
    fill(game.undealt, FAVORITE_COPIES)
    favorites.complete_favorites(game)
    hands.deal_hands(game)
    shuffle_set(game, (1 << BROTHER_COUNT) - 1, game.fate, 0)
    game.fate_size = game.living = game.brother_count
    for index in range(game.brother_count, BROTHER_COUNT):
        game.dead[game.fate[index]] = 1
        game.fate[index] = 0


@compiled
def can_pay(hand: Array, payment: int) -> bool:
    return bool((hand[PAYMENTS[payment, 0]] > 0) & (hand[PAYMENTS[payment, 1]] > 0))


@compiled
def can_attack(hand: Array) -> bool:
    return can_pay(hand, 0) | can_pay(hand, 1) | can_pay(hand, 2)


@compiled
def _allow_events(game: BrothersState) -> None:
    cards = nonzero_bits(game.hands[game.seat])
    if nonzero_bits(game.hand_sizes) & ~(1 << int(game.seat)) == 0:
        cards &= ~_AIMED_AT_A_HAND
    cards &= ~(int(game.living == BROTHER_COUNT) << Card.MIRACULOUS_RECOVERY.value)
    allow_each(game, Action.EVENT, KIND_COUNT - FIRST_EVENT, cards >> FIRST_EVENT)


@implements(engine.list_legal, STATE)
def list_legal(game: BrothersState) -> None:
    phase, hand = game.phase, game.hands[game.seat]
    if phase == Phase.START:
        allow(game, Action.PASS, True)
    elif phase == Phase.EVENT:
        allow(game, Action.PASS, True)
        _allow_events(game)
    elif phase == Phase.KILL:
        allow(game, Action.PASS, True)
        allow_each(game, Action.KILL, BROTHER_COUNT, fate.active_bits(game) * int(can_attack(hand)))
    elif phase == Phase.PAY:
        for payment in range(len(PAYMENTS)):
            allow(game, Action.PAY + payment, can_pay(hand, payment))
    elif phase == Phase.SAVE:
        allow(game, Action.PASS, True)
        allow(game, Action.SAVE, hand[Card.SAVE] > 0)
    elif phase == Phase.FOOLED_AGAIN:
        allow(game, Action.PASS, True)
        allow(game, Action.FOOLED_AGAIN, True)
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
        for places in range(1, game.players):
            holds_cards = game.hand_sizes[left_of(game, game.seat, places)] > 0
            allow(game, Action.OPPONENT + places - 1, holds_cards or phase == Phase.SUBTERFUGE)


@implements(engine.apply, STATE)
def apply(game: BrothersState, action: int) -> None:
    phase = game.phase
    if phase == Phase.START:
        begin_turn(game)
        hands.draw(game, 1)
        fate.activate(game, ACTIVE)
        game.phase = Phase.EVENT
    elif phase == Phase.EVENT:
        game.phase = Phase.KILL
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
    """Carry out an event, or ask for the choice that it needs."""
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
        hands.make_offer(game)
        game.phase = Phase.KEEP
    elif card == Card.MANIPULATION:
        fate.activate(game, min(ACTIVE, game.living - ACTIVE))
        _dismiss_down_to_two(game)
    elif card == Card.NOT_THE_TIME:
        for _ in range(ACTIVE):
            _dismiss(game, game.active[0])
        fate.activate(game, ACTIVE)
    elif card == Card.FORTUNE_TELLER:
        hands.look_at_deck(game)
    elif card == Card.DIVINATION:
        game.known_fate[game.seat] = game.fate_size
        note(game, BrothersEvent.LOOK_AT_FATE, game.seat, NOBODY, game.fate_size)
    elif card == Card.CONSPIRACY:
        game.extra_turn = 1
    elif card == Card.ROYAL_SISTER:
        hands.draw(game, 2)


@compiled
def _finish_event(game: BrothersState, action: int) -> None:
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
            for _ in range(min(2, game.hand_sizes[opponent])):
                hands.discard(game, opponent, hands.random_card(game, opponent), Event.DISCARD)


@compiled
def _dismiss(game: BrothersState, brother: int) -> None:
    fate.deactivate(game, brother)
    fate.put_on_fate_discard(game, brother)
    note(game, BrothersEvent.DISMISS, game.seat, brother, NOBODY)


@compiled
def _dismiss_down_to_two(game: BrothersState) -> None:
    if game.active_count > ACTIVE:
        game.phase = Phase.DISMISS


@compiled
def _revive(game: BrothersState, brother: int) -> None:
    game.dead[brother] = 0
    game.living += 1
    fate.put_on_fate_discard(game, brother)
    note(game, BrothersEvent.REVIVE, game.seat, brother, NOBODY)


@compiled
def _count(counts: Array, seat: int, brother: int) -> None:
    counts[seat, brother] = min(int(counts[seat, brother]) + 1, COUNT_MAX)


@inlined
def _attack(game: BrothersState, payment: int) -> None:
    for card in PAYMENTS[payment]:
        hands.discard(game, game.seat, card, Event.PLAY)
    _count(game.attacks, game.seat, game.target)
    killer = game.active[1] if game.active[0] == game.target else game.active[0]
    note(game, BrothersEvent.ATTACK, game.seat, game.target, killer)
    game.seat = left_of(game, game.seat, 1)
    game.phase = Phase.SAVE


@inlined
def _ask_next_seat(game: BrothersState) -> None:
    """The attacker answers last. After that the target dies."""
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
    game.saver = game.seat
    hands.discard(game, game.saver, Card.SAVE, Event.PLAY)
    _count(game.saves, game.saver, game.target)
    note(game, BrothersEvent.SAVE, game.saver, game.target, NOBODY)
    _ask_next_to_negate(game)


@inlined
def _ask_next_to_negate(game: BrothersState) -> None:
    """Holders of Fooled Again answer from the saver's left. After that the Save stands."""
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
    hands.discard(game, game.seat, Card.FOOLED_AGAIN, Event.PLAY)
    game.seat, game.saver = game.saver, NOBODY
    game.phase = Phase.SAVE


@inlined
def _survive(game: BrothersState) -> None:
    game.seat = game.turn_seat
    note(game, BrothersEvent.SURVIVAL, game.seat, game.target, NOBODY)
    game.target = game.saver = NOBODY
    _end_phase(game)


@inlined
def _end_phase(game: BrothersState) -> None:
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
    """The share of the living brothers who are this seat's Favorites."""
    living_favorites = 0
    for brother in range(BROTHER_COUNT):
        is_favorite = favorites.copies_held(game, seat, brother) > 0
        living_favorites += int(is_favorite & (game.dead[brother] == 0))
    return living_favorites / int(game.living)


@implements(engine.result, STATE)
def result(game: BrothersState, seat: int) -> float:
    return progress(game, seat)  # with one brother left, the share is all or nothing


@implements(engine.forget_secrets, STATE)
def forget_secrets(game: BrothersState, viewer: int) -> None:
    fill(game.known_favorites[viewer], 0)
    game.known_fate[viewer] = 0


@implements(engine.resample_secrets, STATE)
def resample_secrets(game: BrothersState, viewer: int) -> None:
    favorites.resample_favorites(game, viewer)
    shuffle_set(game, as_set(game.fate, game.fate_size - game.known_fate[viewer]), game.fate, 0)
