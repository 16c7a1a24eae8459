"""Fits a hunter to its prey. `hunter` is the opponent that reads one seat's secret Favorites.

The prey plays a few rounds of games against hunters. Those of the first round read nothing. After
each round, a new reader is fitted to the games of all rounds so far, and the next round's hunters
use it. So the last reader has seen how the prey plays while it is being hunted.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from twelve.agents.brothers import reader
from twelve.agents.brothers.hunter import NAME, Hunter
from twelve.agents.identity import digest
from twelve.agents.neural.storage import Arrays, read_arrays, safetensors_bytes
from twelve.agents.remote import remotes_shared
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.core import engine
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.envs.core.state import State
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import copy_record
from twelve.envs.options import Setup
from twelve.evaluation.matches import match_setup
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Store
from twelve.support.errors import TwelveError
from twelve.support.execution import Execution
from twelve.support.files import write_atomically

ROUNDS = 3
GAMES_PER_ROUND = 2000
MOMENTS_PER_GAME = 16
FINAL_STEPS = 3000  # Of Adam, in fitting the last reader.
_INTERIM_STEPS = 500  # A reader that only plays the next round needs no long fit.


@remotes_shared()
def fit_hunter(
    prey: AgentLike,
    seed: int = 0,
    workers: int | None = None,
    show_progress: bool = False,
    **options: Any,
) -> Hunter:
    """Return a `hunter` that has learned to read one agent's Favorites in Brothers.

    The agent plays three rounds of 2,000 games against hunters, on other deals than those of
    `twelve.evaluate` with the same seed.

    Args:
        prey: The agent to read. It is anything that `twelve.agent` takes.
        seed: Decides the deals and all that the agents draw at random.
        workers: The number of processes in which copies of the agents play. By default the agents
            themselves play, in this process.
        show_progress: Whether to show a progress bar.
        **options: The game's options, such as `players` and `favorites`.

    Returns:
        The hunter, which can be an opponent like any other agent.

    Raises:
        TwelveError: If an argument is invalid, or the agent cannot be loaded or fails in a game.

    Example:
        >>> hunter = twelve.fit_hunter("bluffer", favorites=2)
        >>> print(twelve.evaluate("brothers", "bluffer", hunter, favorites=2).win_rate())
    """
    spec = AgentSpec(prey, match_setup("brothers", **options))
    execution = Execution(workers, show_progress=show_progress)
    hunter, _ = hunter_for(spec, int(checked_seed(seed)), execution)
    return hunter


def hunter_for(
    prey: AgentSpec, seed: int, execution: Execution, folder: Path | None = None
) -> tuple[Hunter, list[PlayedGames]]:
    """Play the rounds, and return the fitted hunter and the games that it was fitted to.

    With a `folder`, each round's games and reader are stored, and only what is missing is redone.
    """
    hunter = hunter_with(reader.unfitted())
    played: list[PlayedGames] = []
    round_seeds = derived_seeds(np.uint64(seed), np.arange(ROUNDS)).tolist()
    for number, round_seed in enumerate(round_seeds, start=1):
        store = None if folder is None else Store(folder / f"round-{number}", "match")
        played += hunt(prey, hunter, GAMES_PER_ROUND, round_seed, execution, store)
        steps = FINAL_STEPS if number == ROUNDS else _INTERIM_STEPS
        hunter = hunter_with(_reader_for(prey.setup, played, steps, folder))
    return hunter, played


def _reader_for(setup: Setup, played: list[PlayedGames], steps: int, folder: Path | None) -> Arrays:
    """Fit a reader to some games, unless `folder` already has the reader of these very games.

    Fitting again on another processor would round differently. That would give another hunter, and
    all games against it would have to be played again.
    """
    key = digest(*(actions for chunk in played for actions in chunk.actions or ()))
    file = None if folder is None else folder / "readers" / f"{key}.safetensors"
    if file is not None and file.exists():
        try:
            return read_arrays(file)
        except SafetensorError as error:
            raise TwelveError(f"{file} is damaged; delete it and repeat the command") from error
    from twelve.agents.brothers.reader_fitting import fitted  # Torch is slow to import.

    weights = fitted(examples_in(setup, played), steps)
    if file is not None:
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, safetensors_bytes(weights))
    return weights


def hunter_with(weights: Arrays) -> Hunter:
    """Return a hunter with this reader, under a name that no hunter with another reader has."""
    hunter = Hunter(NAME, weights)
    hunter.name = f"{NAME}-{hunter.identity()[:12]}"
    return hunter


def hunt(
    prey: AgentSpec,
    hunter: Hunter,
    games: int,
    seed: int,
    execution: Execution,
    store: Store | None = None,
) -> list[PlayedGames]:
    """Play the prey against the hunter in all other seats, and return the recorded games."""
    lineup = Lineup.of(prey, [AgentSpec(hunter, prey.setup)])
    with play_lineups(Schedule({lineup: games}, seed, record=True), execution, store) as results:
        return [played for _, played in results]


def examples_in(setup: Setup, chunks: Sequence[PlayedGames]) -> reader.Examples:
    """Return `MOMENTS_PER_GAME` evenly spaced moments of each recorded game, game after game."""
    blanks = setup.blanks_by_focal_seat()
    parts = []
    for played in chunks:
        assert played.actions is not None
        actions = np.frombuffer(b"".join(played.actions), np.uint8).astype(np.int64)
        starts = np.cumsum([0, *map(len, played.actions)])
        prey = played.seats[..., 0].ravel().astype(np.int64)
        moments = setup.new_games(len(prey) * MOMENTS_PER_GAME)
        seeds = played.seeds.flatten()
        _replay(blanks, prey, seeds, actions, starts, setup.new_games(1), moments)
        parts.append(reader.Examples.of(setup, moments, np.arange(len(moments))))
    return reader.Examples.joined(parts)


@kernel
def _replay(
    blanks: Array,
    prey: Array,
    seeds: Array,
    actions: Array,
    starts: Array,
    scratch: Array,
    moments: Array,
) -> None:
    """Play each game again, and copy its game record into `moments` on the way.

    The actions of game i are `actions[starts[i] : starts[i + 1]]`.
    """
    game: State = scratch[0]
    for index in range(len(seeds)):
        engine.deal(game, blanks[prey[index]], seeds[index])
        engine.settle(game)
        length = starts[index + 1] - starts[index]
        step = 0
        for moment in range(MOMENTS_PER_GAME):
            while step < int(length * (moment + 0.5) / MOMENTS_PER_GAME):
                engine.play(game, actions[starts[index] + step])
                step += 1
            copy_record(game, moments[index * MOMENTS_PER_GAME + moment])
