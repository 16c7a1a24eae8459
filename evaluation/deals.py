"""Playing deals: each once in every rotation of the seats, in chunks that any worker can take."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twelve.agents.arena.runner import Tables
from twelve.agents.asking import Assessment
from twelve.agents.base import Agent, BuiltIn
from twelve.agents.neural.policy import one_blas_thread
from twelve.agents.specs.packing import Packed
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import whole_number
from twelve.support.process import global_generators_seeded, torch_threads

MAX_GAMES = 10**8
GAMES_AT_ONCE = 2048
_PIECES = 16  # of a match with an agent whose speed is unknown, for the cores to share
# Deals for evaluation come from a different range of indices than a batch's or a VecEnv's games.
_FIRST_DEAL_INDEX = 2**40


@dataclass(frozen=True)
class Played:
    """Arrays by [deal, rotation]. In rotation r, the lineup's place p sits in seat p + r."""

    seeds: Array
    rewards: Array  # the win reward, and by place in the lineup
    payoffs: Array  # likewise, the final reward that the options ask for
    scores: Array  # likewise; zeros in a game without points
    turns: Array
    truncated: Array
    actions: list[bytes] | None  # by game, if they were recorded
    assessments: Mapping[int, dict[int, Assessment]]  # by game, for those that have any


def play_deals(
    setup: Setup,
    lineup: Sequence[Agent],
    seed: int,
    deals: range,
    record: bool = False,
    assess: bool = False,
    on_progress: Callable[[int], object] | None = None,
) -> Played:
    """The result depends on nothing but the arguments, so any worker may play any deals."""
    players, shape = setup.players, (len(deals), setup.players)
    agents = {id(agent): agent for agent in lineup}  # an agent need not be hashable
    tables = Tables(setup, len(deals) * players, list(agents.values()), record, assess)
    rows = np.arange(len(tables.games))
    rotations = rows % players
    seats = (rotations[:, None] + np.arange(players)) % players  # by game and place
    base = checked_seed(seed)
    tables.seeds[:] = derived_seeds(base, _FIRST_DEAL_INDEX + np.array(deals)).repeat(players)
    tables.seated[rows[:, None], seats] = [list(agents).index(id(agent)) for agent in lineup]
    tables.deal(rows, luck=tables.seeds + rotations.astype(np.uint64))
    with one_blas_thread(), ExitStack() as stack:
        if not all(isinstance(agent, BuiltIn) for agent in lineup):
            stack.enter_context(global_generators_seeded(int(base), deals.start))
        tables.play(rows, on_progress=on_progress)
    outcome = single.outcomes(tables.games)
    return Played(
        tables.seeds.reshape(shape),
        outcome.wins[rows[:, None], seats].reshape(*shape, players),
        outcome.payoffs[rows[:, None], seats].reshape(*shape, players),
        outcome.scores[rows[:, None], seats].reshape(*shape, players).astype(np.int16),
        tables.games["turn"].reshape(shape).copy(),
        (tables.games["status"] == Status.TRUNCATED).reshape(shape),
        [tables.journal.actions(row) for row in rows.tolist()] if record else None,
        dict(tables.assessments),
    )


def games_at_once(agent: Agent, games: int) -> int:
    if agent.games_at_once is not None:
        return whole_number(f"games_at_once of {agent.name!r}", agent.games_at_once, 1, MAX_GAMES)
    return GAMES_AT_ONCE if isinstance(agent, BuiltIn) else games // _PIECES


def deal_chunks(games: int, players: int, at_once: int) -> Iterator[range]:
    """Enough deals for `games` games, rounded up to whole rotations."""
    deals, step = -(-games // players), max(min(at_once, GAMES_AT_ONCE) // players, 1)
    return (range(first, min(first + step, deals)) for first in range(0, deals, step))


class Chunk(NamedTuple):
    """The arguments of `play_deals`, ready for a worker."""

    setup: Setup
    lineup: Sequence[Packed]
    seed: int
    deals: range
    record: bool = False
    assess: bool = False

    def play(self, on_progress: Callable[[int], object] | None = None) -> Played:
        copies = {packed: packed.unpack() for packed in dict.fromkeys(self.lineup)}
        lineup = [copies[packed] for packed in self.lineup]
        with torch_threads(1):  # a worker has one core
            return play_deals(self.setup, lineup, *self[2:], on_progress)
