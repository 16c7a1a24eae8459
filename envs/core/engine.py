"""The functions that each game must supply, and the play loop that is built on them.

`game` is a game record: the NumPy record of one game's true state. A sight is one seat's
observation as a record of bytes. A decision is a moment with more than one legal action. An action
that is the only legal one is forced, and the loop plays it without asking anyone.

The `per_game` functions are only declarations. A game supplies their bodies with `@implements`.
"""

import numpy as np

from twelve.envs.core.chance import below, mix
from twelve.envs.core.knowledge import forget_cards, resample_cards
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import (
    MAX_ACTIONS,
    NOBODY,
    Legal,
    Recall,
    State,
    Status,
    allow_nothing,
    left_of,
)
from twelve.envs.jit.compiled import (
    Array,
    compiled,
    implements,
    inlined,
    inlined_per_game,
    per_game,
)
from twelve.envs.jit.records import as_index, bytes_of, copy_record, fill
from twelve.envs.jit.words import write_scaled

# Most decisions have few legal actions. `write_mask` always writes at least this many, repeating
# the last, because that costs less than a loop of varying length, whose end the processor
# mispredicts.
_MIN_MASK_WRITES = 4


@per_game
def set_up(game: State) -> None:
    """Shuffle and deal a game record that so far holds only its options."""


@inlined_per_game
def list_legal(game: State) -> None:
    """Call `allow` for the legal actions, in ascending order.

    A phase in which there is nothing to choose must allow `pass` alone.
    """


@inlined_per_game
def apply(game: State, action: int) -> None:
    """Carry out one legal action."""


@per_game
def result(game: State, seat: int) -> float:
    """Return the win reward of `seat`, in a game that has ended by its rules.

    A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
    """
    raise NotImplementedError


@per_game
def progress(game: State, seat: int) -> float:
    """Return how well `seat` is doing. The change in this is the shaped reward's dense term.

    It must use only what that seat knows, or the reward would leak a secret.
    """
    raise NotImplementedError


@per_game
def score(game: State, seat: int) -> int:
    """Return the points of `seat`. A game without points need not implement this."""
    raise NotImplementedError


@implements(score, None)
def _no_score(game: State, seat: int) -> int:
    return 0


@inlined_per_game
def look(game: State, seat: int, sight: Sight) -> None:
    """Fill a zeroed sight with what `seat` knows. Agents learn of the game only through this."""


@per_game
def forget_secrets(game: State, viewer: int) -> None:
    """Erase what `viewer` has learned of the game's secrets, apart from hands and deck."""


@per_game
def resample_secrets(game: State, viewer: int) -> None:
    """Deal afresh the secrets that `viewer` does not know, apart from hands and deck."""


@compiled
def _forget(game: State, viewer: int) -> None:
    forget_cards(game, viewer)
    forget_secrets(game, viewer)


@inlined
def refresh_legal(game: State) -> None:
    """List the legal actions in the game record. A finished game has none."""
    allow_nothing(game)
    if game.status == Status.PLAYING:
        list_legal(game)


@compiled
def resolve(game: State, action: int, to_next_decision: bool) -> None:
    """Carry out `action` and, with `to_next_decision`, the forced actions that follow it.

    Chosen and forced actions run the same code, so the game record does not show whether a seat had
    a choice. Having a choice would hint at the cards in its hand.
    """
    # With `Recall.ONCE`, a seat forgets what it has learned as soon as it has made a decision.
    if game.recall == Recall.ONCE and game.legal_count > 1:
        _forget(game, game.seat)
    while True:
        game.event_count = 0
        apply(game, action)
        if game.recall == Recall.NEVER:
            for viewer in range(game.players):
                _forget(game, viewer)
        refresh_legal(game)
        if game.legal_count != 1 or not to_next_decision:
            return
        action = int(game.legal_actions[0])


@compiled
def play(game: State, action: int) -> None:
    """Carry out a legal action, and go on to the next decision or the end of the game."""
    resolve(game, action, True)


@compiled
def deal(game: State, blank: State, seed: np.uint64) -> None:
    """Overwrite `game` with a new game that stands before its first turn.

    Args:
        game: The game record to fill.
        blank: A game record that holds only the options.
        seed: It decides the shuffle and all the dice to come.
    """
    copy_record(blank, game)
    game.chance = game.stream = mix(seed)
    game.turn = 1
    game.offender = NOBODY
    set_up(game)
    game.event_count = 0
    refresh_legal(game)


@compiled
def settle(game: State) -> None:
    """Play forced actions until the game stands at a decision or is over."""
    if game.legal_count == 1:
        play(game, game.legal_actions[0])


@compiled
def is_legal(game: Legal, action: int) -> bool:
    """Return whether `action` is legal. It may be any integer, even one out of range."""
    # An action's bit is number `action % 64` in word `action // 64`.
    return (
        0 <= action < MAX_ACTIONS
        and int(game.legal_bits[action >> 6]) >> (int(action) & 63) & 1 == 1
    )


@compiled
def random_action(game: Legal, noise: np.uint64) -> int:
    """Return a uniformly random legal action, chosen by the 64 random bits in `noise`."""
    return int(game.legal_actions[below(noise, game.legal_count)])


@compiled
def play_or_forfeit(game: State, action: int) -> None:
    """Play `action`. If it is illegal, end the game with the seat to move as the offender."""
    if is_legal(game, action):
        play(game, action)
    else:
        game.offender = game.seat
        game.status = Status.TERMINATED
        allow_nothing(game)


@compiled
def win_reward(game: State, seat: int) -> float:
    """Return the reward of `seat` for the result, which is 0 unless the game has terminated.

    After a forfeit, the offender gets -1 and the others get 0.
    """
    if game.status != Status.TERMINATED:
        return 0.0
    if game.offender != NOBODY:
        return -1.0 if seat == game.offender else 0.0
    return result(game, seat)


@compiled
def margin_reward(game: State, seat: int) -> float:
    """Return the seat's final lead in points over its best opponent, or 0 unless terminated.

    After a forfeit, the others get 0. The offender gets -1, minus the points by which it trails, so
    that forfeiting is never better than losing.
    """
    if game.status != Status.TERMINATED:
        return 0.0
    best = score(game, left_of(game, seat, 1))
    for places in range(2, game.players):
        best = max(best, score(game, left_of(game, seat, places)))
    lead = float(score(game, seat) - best)
    if game.offender != NOBODY:
        return min(lead, 0.0) - 1 if seat == game.offender else 0.0
    return lead


@compiled
def earned(game: State, seat: int, shaping: float) -> float:
    """Return all that `seat` has earned so far. A step's reward is the change in this.

    `shaping` is the weight of the dense term, which is added to the final reward.
    """
    final = margin_reward(game, seat) if game.pays_margin else win_reward(game, seat)
    return final if shaping == 0 else final + shaping * progress(game, seat)


@inlined
def play_for_rewards(game: State, action: int, shaping: float, rewards: Array) -> None:
    """Play or forfeit as `play_or_forfeit` does, and write each seat's reward for the step.

    `rewards` has an entry for each seat, and must start as zeros.
    """
    if shaping:  # Without shaping, no seat has earned anything before the game ends.
        for seat in range(len(rewards)):
            rewards[seat] = earned(game, seat, shaping)
    play_or_forfeit(game, action)
    if game.status == Status.PLAYING and not shaping:
        return
    for seat in range(len(rewards)):
        # The totals before and after the action are both stored in `rewards`, so that both are
        # rounded to its dtype. The reward is then exactly zero if nothing has changed.
        before = rewards[seat]
        rewards[seat] = earned(game, seat, shaping)
        rewards[seat] -= before


@inlined
def see(game: State, seat: int, sight: Sight) -> None:
    """Overwrite `sight` with what `seat` knows."""
    fill(bytes_of(sight), 0)
    look(game, as_index(seat), sight)


@inlined
def write_mask(game: State, seat: int, action_mask: Array) -> None:
    """Overwrite `action_mask` with 1 for each legal action, or all 0 if `seat` is not to move."""
    fill(action_mask, 0)
    last = int(game.legal_count) - 1
    if seat == game.seat and last >= 0:
        for index in range(max(last + 1, _MIN_MASK_WRITES)):
            action_mask[as_index(game.legal_actions[min(index, last)])] = 1


@inlined
def observe(
    game: State, seat: int, sight: Sight, carriers: Array, observation: Array, action_mask: Array
) -> None:
    """Write the observation and the action mask of `seat`.

    Args:
        game: The game record.
        seat: The seat that observes.
        sight: Scratch space, which is left holding the seat's sight.
        carriers: `Setup.carriers`, which encodes the factor by which each byte is scaled.
        observation: A uint8 array gets the sight's bytes, and a float32 array gets them scaled.
        action_mask: It gets 1 for each action that the seat may take now, and otherwise 0.
    """
    see(game, seat, sight)
    write_mask(game, seat, action_mask)
    write_scaled(bytes_of(sight), carriers, observation)


@compiled
def resample(game: State, viewer: int, seed: np.uint64) -> None:
    """Deal afresh, in place, all that `viewer` does not know, including every die to come.

    `viewer` cannot tell the result from the original game.
    """
    game.chance = game.stream = mix(seed)
    if game.recall != Recall.ALWAYS:
        # With `Recall.ONCE` a seat forgets at each decision. What the others still know would thus
        # reveal which of them had a choice, and so hint at their cards.
        for other in range(game.players):
            if other != viewer:
                _forget(game, other)
        game.known_hands[viewer, viewer] = 0  # This is what the others know of the viewer's hand.
    resample_cards(game, viewer)
    resample_secrets(game, viewer)
    # Stale entries in these two lists could still show secrets of the real game.
    game.event_count = 0
    for index in range(len(game.events)):
        fill(game.events[index], 0)
    fill(game.legal_actions, 0)
    refresh_legal(game)
