"""The rules of Twelve Labors."""

from twelve.envs.core import engine, hands
from twelve.envs.core.chance import as_set, begin_turn, roll, shuffle_set
from twelve.envs.core.events import Event, note
from twelve.envs.core.state import NOBODY, Status, allow, allow_each, left_of, pass_turn
from twelve.envs.jit.compiled import Array, compiled, implements, inlined
from twelve.envs.jit.records import sum_of
from twelve.envs.jit.words import nonzero_bits
from twelve.envs.labors.cards import (
    ADVENTURE_COUNT,
    KIND_COUNT,
    LABOR_COUNT,
    LOCATION,
    NEED_BITS,
    PAYMENT,
    POINTS,
    ROUTE,
    SPACE_COUNT,
    TIER_SIZE,
    Space,
)
from twelve.envs.labors.events import LaborsEvent
from twelve.envs.labors.state import STATE, Action, LaborsState, NextMove, Phase

POINT_WORTH = 0.05  # of a win, in the shaped reward


@implements(engine.set_up, STATE)
def set_up(game: LaborsState) -> None:
    for seat in range(game.players):
        game.spaces[seat] = Space.MYCENAE
    hands.deal_hands(game)
    game.labor_deck_size = LABOR_COUNT
    _stack_labors(game, (1 << LABOR_COUNT) - 1)
    for _ in range(game.revealed_limit):
        _reveal_labor(game)
    game.adventure_deck_size = ADVENTURE_COUNT
    shuffle_set(game, ((1 << ADVENTURE_COUNT) - 1) << LABOR_COUNT, game.adventure_deck, 0)


@compiled
def _stack_labors(game: LaborsState, labors: int) -> None:
    """Shuffle a set of Labors into the deck, the easy tier on top."""
    easy = labors % (1 << TIER_SIZE)
    shuffle_set(game, easy, game.labor_deck, shuffle_set(game, labors - easy, game.labor_deck, 0))


@compiled
def _reveal_labor(game: LaborsState) -> None:
    if LABOR_COUNT - game.labor_deck_size >= game.labor_count:
        return
    game.labor_deck_size -= 1
    labor = game.labor_deck[game.labor_deck_size]
    game.labor_deck[game.labor_deck_size] = 0
    slot = int(game.revealed_count)
    while slot > 0 and game.revealed[slot - 1] > labor:
        game.revealed[slot] = game.revealed[slot - 1]
        slot -= 1
    game.revealed[slot] = labor
    game.revealed_count += 1
    note(game, LaborsEvent.NEW_LABOR, game.seat, labor, NOBODY)


@inlined
def kinds_held(hand: Array) -> int:
    """A bit for each kind in `hand`."""
    return nonzero_bits(hand[:KIND_COUNT])


@compiled
def can_pay(held: int, quest: int) -> bool:
    return bool(NEED_BITS[quest] & ~held == 0)


@compiled
def top_adventure(game: LaborsState) -> int:
    if game.adventure_deck_size == 0:
        return NOBODY
    return int(game.adventure_deck[game.adventure_deck_size - 1])


@implements(engine.list_legal, STATE)
def list_legal(game: LaborsState) -> None:
    phase = game.phase
    if phase == Phase.MOVE:
        allow_each(game, Action.MOVE, SPACE_COUNT, int(game.destinations))
        if game.may_roll_after_mycenae:
            allow(game, Action.PASS, game.next_moves[game.seat] == NextMove.ANY_EMPTY)
    elif phase == Phase.DRAW_OR_TRAVEL:
        allow(game, Action.DRAW, True)
        allow(game, Action.TRAVEL, True)
    elif phase == Phase.GREECE:
        allow(game, Action.DRAW, True)
        allow(game, Action.TAKE_DISCARD, game.discard_size > 0)
    elif phase == Phase.DISCARD or phase == Phase.BLACK_SEA:
        hands.allow_discards(game, Action.DISCARD)
    elif phase == Phase.KEEP:
        hands.allow_keeps(game, Action.KEEP)
    elif phase == Phase.STEAL:
        for places in range(1, game.players):
            victim = left_of(game, game.seat, places)
            is_here = game.spaces[victim] == game.spaces[game.seat]
            allow(game, Action.OPPONENT + places - 1, is_here and game.hand_sizes[victim] > 0)
    elif phase == Phase.ADVENTURE:
        quest, held = top_adventure(game), kinds_held(game.hands[game.seat])
        allow(game, Action.ADVENTURE, quest != NOBODY and can_pay(held, quest))
        allow(game, Action.PASS, True)
    elif phase == Phase.LABOR:
        held = kinds_held(game.hands[game.seat])
        for slot in range(game.revealed_count):
            labor = int(game.revealed[slot])
            is_here = LOCATION[labor] == game.spaces[game.seat]
            allow(game, Action.LABOR + labor, is_here & can_pay(held, labor))
        allow(game, Action.PASS, True)
    if game.legal_count == 0:
        allow(game, Action.PASS, True)


@implements(engine.apply, STATE)
def apply(game: LaborsState, action: int) -> None:
    phase = game.phase
    if phase == Phase.START:
        begin_turn(game)
        _find_destinations(game)
    elif phase == Phase.MOVE and action == Action.PASS:
        game.next_moves[game.seat] = NextMove.ROLL
        _find_destinations(game)
    elif phase == Phase.MOVE:
        _move(game, action - Action.MOVE)
    elif phase == Phase.STEAL:
        if action != Action.PASS:
            hands.steal(game, left_of(game, game.seat, action - Action.OPPONENT + 1))
        _end_phase(game)
    elif phase == Phase.LABOR:
        if action != Action.PASS:
            _complete_labor(game, action - Action.LABOR)
        if game.status == Status.PLAYING:
            _end_phase(game)
    elif phase == Phase.DISCARD:
        hands.discard(game, game.seat, action - Action.DISCARD, Event.DISCARD)
        _end_phase(game)
    else:
        _use_space(game, action)
        _labor_phase(game)


@compiled
def _either_way(space: int, die: int) -> int:
    return 1 << (space + die) % SPACE_COUNT | 1 << (space + SPACE_COUNT - die) % SPACE_COUNT


@compiled
def _find_destinations(game: LaborsState) -> None:
    seat = game.seat
    space, how = int(game.spaces[seat]), game.next_moves[seat]
    if how == NextMove.TRAVEL:
        destinations = 1 << int(ROUTE[space])
    elif how == NextMove.ANY_EMPTY:
        destinations = (1 << SPACE_COUNT) - 1
        for other in range(game.players):
            destinations &= ~(1 << int(game.spaces[other]))
    else:
        die, second_die = 1 + roll(game, 6), NOBODY
        destinations = _either_way(space, die)
        if how == NextMove.TWO_DICE:
            second_die = 1 + roll(game, 6)
            destinations |= _either_way(space, second_die)
        note(game, LaborsEvent.ROLL, seat, die, second_die)
    game.destinations = destinations
    game.phase = Phase.MOVE


@compiled
def _move(game: LaborsState, space: int) -> None:
    seat = game.seat
    lands_on_opponent = False
    for other in range(game.players):
        lands_on_opponent |= game.spaces[other] == space
    game.spaces[seat] = space
    game.next_moves[seat] = NextMove.ROLL
    game.destinations = 0
    note(game, LaborsEvent.MOVE, seat, space, NOBODY)
    if lands_on_opponent:
        game.phase = Phase.STEAL
    else:
        _enter(game, space)


@compiled
def _enter(game: LaborsState, space: int) -> None:
    """Follow the space's instruction, or ask for the choice that it offers."""
    if ROUTE[space] != NOBODY:
        game.phase = Phase.DRAW_OR_TRAVEL
    elif space == Space.GREECE:
        game.phase = Phase.GREECE
    elif space == Space.BLACK_SEA:
        game.phase = Phase.BLACK_SEA
    elif space == Space.MEDITERRANEAN:
        game.phase = Phase.ADVENTURE
    elif space == Space.ITALY:
        hands.make_offer(game)
        game.phase = Phase.KEEP
    else:
        if space == Space.MYCENAE:
            game.next_moves[game.seat] = NextMove.ANY_EMPTY
        elif space == Space.CRETE:
            game.next_moves[game.seat] = NextMove.TWO_DICE
        elif space == Space.DELPHI:
            hands.look_at_deck(game)
        elif space == Space.MOUNT_OLYMPUS:
            hands.draw(game, 2)
        _labor_phase(game)


@compiled
def _use_space(game: LaborsState, action: int) -> None:
    if game.phase == Phase.BLACK_SEA:
        if action != Action.PASS:
            hands.discard(game, game.seat, action - Action.DISCARD, Event.DISCARD)
        hands.draw(game, 2)
    elif game.phase == Phase.KEEP:
        hands.keep(game, action - Action.KEEP)
    elif action == Action.DRAW:
        hands.draw(game, 1)
    elif action == Action.TAKE_DISCARD:
        hands.take_discard(game)
    elif action == Action.TRAVEL:
        game.next_moves[game.seat] = NextMove.TRAVEL
        note(game, LaborsEvent.TRAVEL, game.seat, ROUTE[game.spaces[game.seat]], NOBODY)
    elif action == Action.ADVENTURE:
        _complete_adventure(game)


@compiled
def _complete(game: LaborsState, quest: int, event: int) -> None:
    for kind in PAYMENT[quest]:
        if kind != NOBODY:
            hands.discard(game, game.seat, kind, Event.PLAY)
    game.points[game.seat] += POINTS[quest]
    note(game, event, game.seat, quest, POINTS[quest])


@compiled
def _complete_adventure(game: LaborsState) -> None:
    _complete(game, top_adventure(game), LaborsEvent.ADVENTURE)
    game.adventure_deck_size -= 1
    game.adventure_deck[game.adventure_deck_size] = 0
    if game.adventure_deck_size > 0:
        note(game, LaborsEvent.NEW_ADVENTURE, game.seat, top_adventure(game), NOBODY)


@compiled
def _labor_phase(game: LaborsState) -> None:
    labor_is_here = False
    for slot in range(game.revealed_count):
        labor_is_here |= LOCATION[game.revealed[slot]] == game.spaces[game.seat]
    if labor_is_here:
        game.phase = Phase.LABOR
    else:
        _end_phase(game)


@compiled
def _complete_labor(game: LaborsState, labor: int) -> None:
    _complete(game, labor, LaborsEvent.LABOR)
    game.done[labor] = 1
    game.revealed_count -= 1
    for slot in range(game.revealed_count):
        if game.revealed[slot] >= labor:
            game.revealed[slot] = game.revealed[slot + 1]
    game.revealed[game.revealed_count] = 0
    _reveal_labor(game)
    if game.revealed_count == 0:
        game.status = Status.TERMINATED


@compiled
def _end_phase(game: LaborsState) -> None:
    if game.hand_sizes[game.seat] > game.hand_limit:
        game.phase = Phase.DISCARD
    else:
        game.phase = Phase.START
        pass_turn(game, 1)


@implements(engine.result, STATE)
def result(game: LaborsState, seat: int) -> float:
    winners = 0
    for other in range(game.players):
        if game.points[other] > game.points[seat]:
            return 0.0
        winners += int(game.points[other] == game.points[seat])
    return 1 / winners


@implements(engine.score, STATE)
def score(game: LaborsState, seat: int) -> int:
    return int(game.points[seat])


@implements(engine.progress, STATE)
def progress(game: LaborsState, seat: int) -> float:
    """The lead in points over the average opponent."""
    others = sum_of(game.points) - int(game.points[seat])
    return POINT_WORTH * (int(game.points[seat]) - others / (int(game.players) - 1))


@implements(engine.forget_secrets, STATE)
def forget_secrets(game: LaborsState, viewer: int) -> None:
    """Nobody ever sees an unrevealed Labor or Adventure."""


@implements(engine.resample_secrets, STATE)
def resample_secrets(game: LaborsState, viewer: int) -> None:
    _stack_labors(game, as_set(game.labor_deck, game.labor_deck_size))
    hidden = as_set(game.adventure_deck, game.adventure_deck_size - 1)
    shuffle_set(game, hidden, game.adventure_deck, 0)
