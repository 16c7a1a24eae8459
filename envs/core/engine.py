"""What a game must supply, and the play loop built on it."""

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


@per_game
def set_up(game: State) -> None:
    """Shuffle and deal a blank game."""


@inlined_per_game
def list_legal(game: State) -> None:
    """`allow` the legal actions in ascending order. A phase with no choice lists only `pass`."""


@inlined_per_game
def apply(game: State, action: int) -> None:
    """Carry out one legal action."""


@per_game
def result(game: State, seat: int) -> float:
    """The win reward in a game that has reached its natural end."""
    raise NotImplementedError


@per_game
def progress(game: State, seat: int) -> float:
    """A measure that `seat` can work out itself. Its change is the shaped reward's dense term."""
    raise NotImplementedError


@per_game
def score(game: State, seat: int) -> int:
    """A seat's points, in a game that has them."""
    raise NotImplementedError


@implements(score, None)
def _no_score(game: State, seat: int) -> int:
    return 0


@inlined_per_game
def look(game: State, seat: int, sight: Sight) -> None:
    """Fill a blank sight with what `seat` knows: the only way from a game to an agent."""


@per_game
def forget_secrets(game: State, viewer: int) -> None:
    """Drop what `viewer` has learned of secrets other than hands and deck."""


@per_game
def resample_secrets(game: State, viewer: int) -> None:
    """Deal afresh the secrets, other than hands and deck, that `viewer` does not know."""


@compiled
def _forget(game: State, viewer: int) -> None:
    forget_cards(game, viewer)
    forget_secrets(game, viewer)


@inlined
def refresh_legal(game: State) -> None:
    allow_nothing(game)
    if game.status == Status.PLAYING:
        list_legal(game)


@compiled
def resolve(game: State, action: int, to_next_decision: bool) -> None:
    """Carry out `action` and, if asked, the forced actions after it.

    Chosen and forced actions take this one path, so a game cannot show which it was.
    """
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
    resolve(game, action, True)


@compiled
def deal(game: State, blank: State, seed: np.uint64) -> None:
    """Set up a game with the settings of `blank`. It stands before its first turn."""
    copy_record(blank, game)
    game.chance = game.stream = mix(seed)
    game.turn = 1
    game.offender = NOBODY
    set_up(game)
    game.event_count = 0
    refresh_legal(game)


@compiled
def settle(game: State) -> None:
    """Go on to the next real decision, unless the game stands at one."""
    if game.legal_count == 1:
        play(game, game.legal_actions[0])


@compiled
def is_legal(game: Legal, action: int) -> bool:
    return (
        0 <= action < MAX_ACTIONS
        and int(game.legal_bits[action >> 6]) >> (int(action) & 63) & 1 == 1
    )


@compiled
def random_action(game: Legal, noise: np.uint64) -> int:
    return int(game.legal_actions[below(noise, game.legal_count)])


@compiled
def play_or_forfeit(game: State, action: int) -> None:
    if is_legal(game, action):
        play(game, action)
    else:
        game.offender = game.seat
        game.status = Status.TERMINATED
        allow_nothing(game)


@compiled
def win_reward(game: State, seat: int) -> float:
    if game.status != Status.TERMINATED:
        return 0.0
    if game.offender != NOBODY:
        return -1.0 if seat == game.offender else 0.0
    return result(game, seat)


@compiled
def margin_reward(game: State, seat: int) -> float:
    """The final lead over the best opponent. A forfeit must never be a way out of a deficit."""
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
    """A step's reward is the change in this."""
    final = margin_reward(game, seat) if game.pays_margin else win_reward(game, seat)
    return final if shaping == 0 else final + shaping * progress(game, seat)


@inlined
def play_for_rewards(game: State, action: int, shaping: float, rewards: Array) -> None:
    """`rewards` must start as zeros."""
    if shaping:  # otherwise a game in play has paid nothing yet
        for seat in range(len(rewards)):
            rewards[seat] = earned(game, seat, shaping)
    play_or_forfeit(game, action)
    if game.status == Status.PLAYING and not shaping:
        return
    for seat in range(len(rewards)):
        # Both values are stored first, so they round alike and no change gives exactly zero.
        before = rewards[seat]
        rewards[seat] = earned(game, seat, shaping)
        rewards[seat] -= before


@inlined
def see(game: State, seat: int, sight: Sight) -> None:
    fill(bytes_of(sight), 0)
    look(game, as_index(seat), sight)


@inlined
def write_mask(game: State, seat: int, mask: Array) -> None:
    fill(mask, 0)
    last = int(game.legal_count) - 1
    if seat == game.seat and last >= 0:
        # Most lists are short, and marking an action again costs less than a mispredicted end.
        for index in range(max(last + 1, 4)):
            mask[as_index(game.legal_actions[min(index, last)])] = 1


@inlined
def observe(game: State, seat: int, sight: Sight, carriers: Array, out: Array, mask: Array) -> None:
    """Write the mask and the observation: the sight's bytes, scaled if `out` holds floats."""
    see(game, seat, sight)
    write_mask(game, seat, mask)
    write_scaled(bytes_of(sight), carriers, out)


@compiled
def resample(game: State, viewer: int, seed: np.uint64) -> None:
    """Turn `game` into a world that `viewer` cannot tell from it, with all future chance new."""
    game.chance = game.stream = mix(seed)
    if game.recall != Recall.ALWAYS:
        # What the others have forgotten would tell who was asked to decide.
        for other in range(game.players):
            if other != viewer:
                _forget(game, other)
        game.known_hands[viewer, viewer] = 0
    resample_cards(game, viewer)
    resample_secrets(game, viewer)
    game.event_count = 0
    for index in range(len(game.events)):
        fill(game.events[index], 0)
    fill(game.legal_actions, 0)
    refresh_legal(game)
