"""The rules of Twelve Labors, as compiled functions that change a game record in place.

A game record holds one game's true state, and `state.py` declares its fields. Players score points
by spending cards on quests: the large Labors and the small Adventures. The board is a ring of
twelve spaces with names such as Mycenae and Crete. A turn has the rulebook's four phases:

1. Move: roll a die, and go that far either way around the ring (`_find_destinations`, `_move`).
   A pawn that lands on another steals a card, and skips phases 2 and 3.
2. Action: follow the instruction on the space (`_enter_space`, `_apply_space_choice`).
3. Labor: complete at most one face-up Labor that belongs to this space (`_complete_labor`).
4. End: discard down to the hand limit (`_end_phase`).

The engine calls `list_legal` and `apply` alternately, and plays an action itself if it is the only
legal one. `game.phase` says which choice is due, and `game.seat` whose it is. `note` records an
event for the log. Sets are integers with a bit for each member.
"""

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

POINT_WORTH = 0.05  # the shaped reward for one point of lead, where a win is worth 1
_DIE_SIDES = 6
# Sets of quests, in which the Labors have the lowest bits and the Adventures follow.
_ALL_LABORS = (1 << LABOR_COUNT) - 1
_ALL_ADVENTURES = ((1 << ADVENTURE_COUNT) - 1) << LABOR_COUNT


@implements(engine.set_up, STATE)
def set_up(game: LaborsState) -> None:
    """Put every pawn on Mycenae, deal the hands, reveal the first Labors and shuffle Adventures."""
    for seat in range(game.players):
        game.spaces[seat] = Space.MYCENAE
    hands.deal_hands(game)
    game.labor_deck_size = LABOR_COUNT
    _stack_labors(game, _ALL_LABORS)
    for _ in range(game.revealed_limit):
        _reveal_labor(game)
    game.adventure_deck_size = ADVENTURE_COUNT
    shuffle_set(game, _ALL_ADVENTURES, game.adventure_deck, 0)


@compiled
def _stack_labors(game: LaborsState, labors: int) -> None:
    """Build the Labor deck from a set: the hard ones shuffled, under the easy ones shuffled."""
    easy = labors % (1 << TIER_SIZE)
    hard = labors - easy
    hard_count = shuffle_set(game, hard, game.labor_deck, 0)
    shuffle_set(game, easy, game.labor_deck, hard_count)


@compiled
def _reveal_labor(game: LaborsState) -> None:
    """Turn the top Labor face up, unless `labor_count` of them have been revealed already."""
    revealed_so_far = LABOR_COUNT - game.labor_deck_size
    if revealed_so_far >= game.labor_count:
        return
    game.labor_deck_size -= 1
    labor = game.labor_deck[game.labor_deck_size]
    game.labor_deck[game.labor_deck_size] = 0
    # Keep the face-up Labors sorted, since their actions must be listed in ascending order.
    slot = int(game.revealed_count)
    while slot > 0 and game.revealed[slot - 1] > labor:
        game.revealed[slot] = game.revealed[slot - 1]
        slot -= 1
    game.revealed[slot] = labor
    game.revealed_count += 1
    note(game, LaborsEvent.NEW_LABOR, game.seat, labor, NOBODY)


@inlined
def kinds_held(hand: Array) -> int:
    """Return the set of kinds in a hand, given its number of cards of each kind."""
    return nonzero_bits(hand[:KIND_COUNT])


@compiled
def can_pay(held: int, quest: int) -> bool:
    """Return whether the set of kinds `held` includes every kind that a quest needs."""
    missing = NEED_BITS[quest] & ~held
    return bool(missing == 0)


@compiled
def top_adventure(game: LaborsState) -> int:
    """Return the quest number of the face-up Adventure, or NOBODY if none is left."""
    if game.adventure_deck_size == 0:
        return NOBODY
    return int(game.adventure_deck[game.adventure_deck_size - 1])


@implements(engine.list_legal, STATE)
def list_legal(game: LaborsState) -> None:
    """List the actions that the seat to move may take in the current phase.

    `allow` lists one action if its last argument is true. `allow_each` lists an action for each
    member of a set.
    """
    phase = game.phase
    if phase == Phase.MOVE:
        allow_each(game, Action.MOVE, SPACE_COUNT, int(game.destinations))
        if game.may_roll_after_mycenae:
            # A pawn that landed on Mycenae may go to any empty space on its next turn. Under this
            # option, a pass declines that free move and rolls the die instead.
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
        # The victim must stand on the same space and hold a card.
        for places in range(1, game.players):
            victim = left_of(game, game.seat, places)
            is_here = game.spaces[victim] == game.spaces[game.seat]
            allow(game, Action.OPPONENT + places - 1, is_here and game.hand_sizes[victim] > 0)
    elif phase == Phase.ADVENTURE:
        quest = top_adventure(game)
        held = kinds_held(game.hands[game.seat])
        allow(game, Action.ADVENTURE, quest != NOBODY and can_pay(held, quest))
        allow(game, Action.PASS, True)
    elif phase == Phase.LABOR:
        held = kinds_held(game.hands[game.seat])
        for slot in range(game.revealed_count):
            labor = int(game.revealed[slot])
            is_here = LOCATION[labor] == game.spaces[game.seat]
            allow(game, Action.LABOR + labor, is_here & can_pay(held, labor))
        allow(game, Action.PASS, True)
    # A turn's start, a theft with no victim and an empty hand at the Black Sea offer no choice.
    if game.legal_count == 0:
        allow(game, Action.PASS, True)


@implements(engine.apply, STATE)
def apply(game: LaborsState, action: int) -> None:
    """Carry out one legal action, and go on to the phase that follows it."""
    phase = game.phase
    if phase == Phase.START:
        begin_turn(game)
        _find_destinations(game)
    elif phase == Phase.MOVE and action == Action.PASS:
        # The seat declined Mycenae's free move.
        game.next_moves[game.seat] = NextMove.ROLL
        _find_destinations(game)
    elif phase == Phase.MOVE:
        _move(game, action - Action.MOVE)
    elif phase == Phase.STEAL:
        if action != Action.PASS:
            victim = left_of(game, game.seat, action - Action.OPPONENT + 1)
            hands.steal(game, victim)
        # The Action and Labor phases are skipped, even if there was nothing to steal.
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
        _apply_space_choice(game, action)
        _labor_phase(game)


@compiled
def _either_way(space: int, die: int) -> int:
    """Return the set of spaces that lie `die` steps from `space`, in either direction."""
    forward = (space + die) % SPACE_COUNT
    backward = (space + SPACE_COUNT - die) % SPACE_COUNT
    return (1 << forward) | (1 << backward)


@compiled
def _find_destinations(game: LaborsState) -> None:
    """Begin the Move phase by working out which spaces the pawn can reach.

    Usually it rolls one die. After Crete it rolls two, and may use either. After Mycenae it goes to
    any space without a pawn, so it cannot stay. A pawn whose seat chose `travel` last turn goes to
    the space `ROUTE[space]`.
    """
    seat = game.seat
    space = int(game.spaces[seat])
    next_move = game.next_moves[seat]
    if next_move == NextMove.TRAVEL:
        destinations = 1 << int(ROUTE[space])
    elif next_move == NextMove.ANY_EMPTY:
        destinations = (1 << SPACE_COUNT) - 1
        for other in range(game.players):
            destinations &= ~(1 << int(game.spaces[other]))
    else:
        die = 1 + roll(game, _DIE_SIDES)
        second_die = NOBODY
        destinations = _either_way(space, die)
        if next_move == NextMove.TWO_DICE:
            second_die = 1 + roll(game, _DIE_SIDES)
            destinations |= _either_way(space, second_die)
        note(game, LaborsEvent.ROLL, seat, die, second_die)
    game.destinations = destinations
    game.phase = Phase.MOVE


@compiled
def _move(game: LaborsState, space: int) -> None:
    """Move the pawn. If an opponent stands there, the seat steals instead of using the space."""
    seat = game.seat
    # A move never ends where it began, so any pawn that is there already is an opponent's.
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
        _enter_space(game, space)


@compiled
def _enter_space(game: LaborsState, space: int) -> None:
    """Begin the Action phase: ask for the choice that the space offers, or just carry it out."""
    if ROUTE[space] != NOBODY:
        game.phase = Phase.DRAW_OR_TRAVEL
    elif space == Space.GREECE:
        game.phase = Phase.GREECE
    elif space == Space.BLACK_SEA:
        game.phase = Phase.BLACK_SEA
    elif space == Space.MEDITERRANEAN:
        game.phase = Phase.ADVENTURE
    elif space == Space.ITALY:
        hands.make_offer(game)  # Draw three cards, of which one will be kept.
        game.phase = Phase.KEEP
    else:
        if space == Space.MYCENAE:
            game.next_moves[game.seat] = NextMove.ANY_EMPTY
        elif space == Space.CRETE:
            game.next_moves[game.seat] = NextMove.TWO_DICE
        elif space == Space.DELPHI:
            hands.look_at_deck(game)  # See the top seven cards.
        elif space == Space.MOUNT_OLYMPUS:
            hands.draw(game, 2)
        _labor_phase(game)


@compiled
def _apply_space_choice(game: LaborsState, action: int) -> None:
    """Finish the Action phase by carrying out the choice that the space offered."""
    if game.phase == Phase.BLACK_SEA:
        if action != Action.PASS:  # An empty hand passes, and still draws.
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
def _pay_and_score(game: LaborsState, quest: int, event: int) -> None:
    """Discard the cards that a quest needs, in the printed order, and score its points."""
    for kind in PAYMENT[quest]:
        if kind != NOBODY:
            hands.discard(game, game.seat, kind, Event.PLAY)
    game.points[game.seat] += POINTS[quest]
    note(game, event, game.seat, quest, POINTS[quest])


@compiled
def _complete_adventure(game: LaborsState) -> None:
    """Complete the top Adventure, which uncovers the next one."""
    _pay_and_score(game, top_adventure(game), LaborsEvent.ADVENTURE)
    game.adventure_deck_size -= 1
    game.adventure_deck[game.adventure_deck_size] = 0
    if game.adventure_deck_size > 0:
        note(game, LaborsEvent.NEW_ADVENTURE, game.seat, top_adventure(game), NOBODY)


@compiled
def _labor_phase(game: LaborsState) -> None:
    """Offer the Labor phase if a face-up Labor belongs to this space, and otherwise skip it."""
    labor_is_here = False
    for slot in range(game.revealed_count):
        labor_is_here |= LOCATION[game.revealed[slot]] == game.spaces[game.seat]
    if labor_is_here:
        game.phase = Phase.LABOR
    else:
        _end_phase(game)


@compiled
def _complete_labor(game: LaborsState, labor: int) -> None:
    """Complete a Labor and reveal another in its place. The last one ends the game at once."""
    _pay_and_score(game, labor, LaborsEvent.LABOR)
    game.done[labor] = 1
    # Remove it from the sorted face-up Labors, and close the gap.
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
    """Ask for a discard if the hand is over its limit, and otherwise pass the turn to the left."""
    if game.hand_sizes[game.seat] > game.hand_limit:
        game.phase = Phase.DISCARD
    else:
        game.phase = Phase.START
        pass_turn(game, 1)


@implements(engine.result, STATE)
def result(game: LaborsState, seat: int) -> float:
    """Return the seat's share of the win: the seats with the most points split 1 between them."""
    winners = 0
    for other in range(game.players):
        if game.points[other] > game.points[seat]:
            return 0.0
        winners += int(game.points[other] == game.points[seat])
    return 1 / winners


@implements(engine.score, STATE)
def score(game: LaborsState, seat: int) -> int:
    """Return the seat's points from Labors and Adventures."""
    return int(game.points[seat])


@implements(engine.progress, STATE)
def progress(game: LaborsState, seat: int) -> float:
    """Return the seat's lead over the average opponent, scaled for the shaped reward."""
    points = int(game.points[seat])
    opponents_total = sum_of(game.points) - points
    opponents_mean = opponents_total / (int(game.players) - 1)
    return POINT_WORTH * (points - opponents_mean)


@implements(engine.forget_secrets, STATE)
def forget_secrets(game: LaborsState, viewer: int) -> None:
    """Do nothing: no seat ever sees a face-down Labor or Adventure, so none can be forgotten."""


@implements(engine.resample_secrets, STATE)
def resample_secrets(game: LaborsState, viewer: int) -> None:
    """Reshuffle the face-down Labors and Adventures, so that a search cannot use their order."""
    _stack_labors(game, as_set(game.labor_deck, game.labor_deck_size))
    below_top = as_set(game.adventure_deck, game.adventure_deck_size - 1)
    shuffle_set(game, below_top, game.adventure_deck, 0)
