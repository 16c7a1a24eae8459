"""Many games with agents seated. Scripted seats play in compiled code, the others in batches."""

from collections.abc import Sequence

import numpy as np

from twelve.agents import scripted
from twelve.agents.base import Agent
from twelve.envs.core import engine
from twelve.envs.core.chance import advance, derive, derived_seeds
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup

CALLER = -1  # in place of an agent: this seat's actions come from outside
NO_ACTION = -(2**62)
_SEAT_STREAMS = 100  # indices under a game's seed, clear of its other uses


def seat_streams(luck: np.uint64, players: int) -> Array:
    """The noise generators of one game's seats."""
    return derived_seeds(luck, _SEAT_STREAMS + np.arange(players))


@kernel
def _deal(
    games: Array, rows: Array, blank: Array, seeds: Array, luck: Array, streams: Array
) -> None:
    for row in rows:
        engine.deal(games[row], blank[0], seeds[row])
        for seat in range(streams.shape[1]):
            streams[row, seat] = derive(luck[row], _SEAT_STREAMS + seat)


@kernel
def _play_on(
    games: Array,
    rows: Array,
    actions: Array,
    seated: Array,
    styles: Array,
    streams: Array,
    sight: Array,
    waiting_for: Array,
    noise: Array,
) -> None:
    """Play each game's action, then go on until a seat that is not scripted must decide."""
    for index in range(len(rows)):
        row, action = rows[index], actions[index]
        game: State = games[row]
        if action == NO_ACTION and game.option_count == 1:
            action = game.options[0]
        waiting_for[index] = CALLER
        while True:
            if action != NO_ACTION:
                engine.play_or_forfeit(game, action)
            agent = seated[row, game.seat]
            if game.status != Status.PLAYING or agent == CALLER:
                break
            # One stream for each seat: how often the others decided is not a seat's to know.
            noise[index] = advance(streams[row], game.seat)
            if styles[agent] < 0:
                waiting_for[index] = agent
                break
            action = scripted.choose(game, sight[0], styles[agent], noise[index])


@kernel
def _earned(games: Array, seats: Array, shaping: float, earned: Array) -> None:
    for row in range(len(games)):
        earned[row] = engine.earned(games[row], seats[row], shaping)


class Tables:
    """`seated[row, seat]` is an index into `agents`, or CALLER."""

    def __init__(self, setup: Setup, size: int, agents: Sequence[Agent], record: bool = False):
        self.setup, self.agents = setup, list(agents)
        self.games = setup.new_games(size)
        self.seeds = np.zeros(size, np.uint64)
        self.seated = np.full((size, setup.players), CALLER)
        self.trails: list[list[int]] | None = [[] for _ in range(size)] if record else None
        self._streams = np.zeros((size, setup.players), np.uint64)
        self._sight = setup.new_sight()

    def deal(self, rows: Array, luck: Array | None = None) -> None:
        """Deal from `seeds`. The agents' noise comes from `luck`, by default the same seeds."""
        luck = self.seeds if luck is None else luck
        _deal(self.games, rows, self.setup.blank, self.seeds, luck, self._streams)

    def play(self, rows: Array, actions: Array | None = None) -> None:
        """Play `actions`, then the agents, until each game ends or waits for the caller."""
        # To record, scripted seats come out to Python like the others. They choose the same.
        styles = np.array([agent.style if self.trails is None else -1 for agent in self.agents])
        actions = np.full(len(rows), NO_ACTION) if actions is None else actions
        while len(rows):
            waiting_for, noise = np.empty(len(rows), np.int64), np.empty(len(rows), np.uint64)
            seating = self.seated, styles, self._streams, self._sight
            _play_on(self.games, rows, actions, *seating, waiting_for, noise)
            waiting = np.flatnonzero(waiting_for != CALLER)
            rows, waiting_for, noise = rows[waiting], waiting_for[waiting], noise[waiting]
            actions = np.empty(len(rows), np.int64)
            for index in set(waiting_for.tolist()):
                own = waiting_for == index
                actions[own] = self.agents[index].ask(
                    self.setup, self.games, rows[own], noise[own], self.seeds
                )
            if self.trails is not None:
                for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
                    self.trails[row].append(action)

    def earned(self, seats: Array, shaping: float = 0.0) -> Array:
        """For one seat of each game: the win reward, plus the dense term so far."""
        earned = np.empty(len(self.games))
        _earned(self.games, seats, shaping, earned)
        return earned
