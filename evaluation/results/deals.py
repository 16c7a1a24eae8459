"""Playing deals: each once in every rotation of the seats, in chunks that any worker can take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from twelve.agents.arena.runner import GameRunner
from twelve.agents.asking import Assessment
from twelve.agents.base import Agent
from twelve.agents.notes import Note, notes_in
from twelve.agents.specs.spec import seeded_user_randomness
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, derived_seeds, next_noise
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.process import one_blas_thread

MAX_GAMES = 10**8
# Deals for evaluation come from a different range of indices than a batch's or a VecEnv's games.
_FIRST_DEAL_INDEX = 2**40


@dataclass(frozen=True)
class PlayedGames:
    """Arrays by [deal, rotation], and those with a third axis by place in the lineup."""

    seeds: Array
    seats: Array
    rewards: Array  # the win reward
    payoffs: Array  # the final reward that the options ask for
    scores: Array  # zeros in a game without points
    turns: Array
    truncated: Array
    actions: list[bytes] | None  # by game, if they were recorded
    assessments: Mapping[int, dict[int, Assessment]]  # by game, for those that have any
    notes: Mapping[int, list[Note]]  # likewise


def deal_seeds(seed: int, deals: range) -> Array:
    """Return the seed of each of these deals of a match."""
    return derived_seeds(checked_seed(seed), _FIRST_DEAL_INDEX + np.array(deals))


def play_deals(
    setup: Setup,
    lineup: Sequence[Agent],
    seed: int,
    deals: range,
    record: bool = False,
    assess: bool = False,
    is_shuffled: bool = False,
    on_progress: Callable[[int], object] | None = None,
) -> PlayedGames:
    """The result depends on nothing but the arguments, so any worker may play any deals.

    In rotation r, place p sits in seat p + r, after each deal's own shuffle if `is_shuffled`.
    """
    players, shape, base = setup.players, (len(deals), setup.players), checked_seed(seed)
    agents = {id(agent): agent for agent in lineup}  # an agent need not be hashable
    runner = GameRunner(setup, len(deals) * players, list(agents.values()), record, assess, players)
    rows = np.arange(len(runner.games))
    seeds, rotations = deal_seeds(seed, deals), rows % players
    order = np.tile(np.arange(players), (len(deals), 1))
    if is_shuffled:
        streams = ~seeds
        order = np.stack([next_noise(streams) for _ in range(players)], axis=1).argsort(axis=1)
    seats = (order.repeat(players, axis=0) + rotations[:, None]) % players  # by game and place
    runner.seeds[:] = seeds.repeat(players)
    runner.seated[rows[:, None], seats] = [list(agents).index(id(agent)) for agent in lineup]
    runner.deal(rows, luck=runner.seeds + rotations.astype(np.uint64))
    with seeded_user_randomness(agents.values(), int(base), deals.start), one_blas_thread():
        runner.play(rows, on_progress=on_progress)
    wins, payoffs, scores = (
        each[rows[:, None], seats].reshape(*shape, players)
        for each in single.outcomes(runner.games)
    )
    stories = runner.journal.stories_in_use(rows.tolist())
    return PlayedGames(
        runner.seeds.reshape(shape),
        seats.reshape(*shape, players),
        wins,
        payoffs,
        scores.astype(np.int16),
        runner.games["turn"].reshape(shape).copy(),
        (runner.games["status"] == Status.TRUNCATED).reshape(shape),
        [runner.journal.actions(row) for row in rows.tolist()] if record else None,
        dict(runner.assessments),
        {row: notes for row, story in stories.items() if (notes := notes_in(story))},
    )


def deals_in(games: int, players: int) -> int:
    """Enough for so many games, rounded up to whole rotations."""
    return -(-games // players)
