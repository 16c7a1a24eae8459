"""`twelve.write_dataset`, which plays games and writes a Parquet row for each decision.

A lineup is the agents of one game. A deal is one shuffle, which is played once in each rotation of
the seats. Deals are played in chunks, and each chunk gets files of its own, so work can resume.
"""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twelve.agents.answer_log import ANSWERS_FILE
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import specs_of
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.evaluation.datasets import files
from twelve.evaluation.matches import DEFAULT_GAMES, match_setup
from twelve.evaluation.results.chunks import Chunk, games_per_chunk
from twelve.evaluation.results.deals import MAX_GAMES, deals_in
from twelve.evaluation.results.known_agents import KnownAgents, has_answers
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing_again import short_match
from twelve.evaluation.results.upgrades import upgrade_manifest
from twelve.support.errors import whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.folders import Manifest
from twelve.support.progress import progress_bar
from twelve.support.workers import run_tasks

DATASET_VERSION = 2
# All of a chunk's actions are in memory at once, so it has fewer games if they may be very long.
_MAX_TURNS_PER_CHUNK = 2**22
_MIN_GAMES_PER_CHUNK = 16
_MAX_GAMES_PER_CHUNK = 256
_CHUNKS_AT_UNKNOWN_SPEED = 16  # An agent may be slow, so even a small job is split among cores.
# A dataset mixes this index into the user's seed, and `twelve.evaluate` does not. So an evaluation
# with the same seed never tests a policy on the deals of the dataset that it learned from.
_DATASET_STREAM = 2**41


class Dataset(NamedTuple):
    """A finished dataset, which is two folders of Parquet files whose rows correspond one to one.

    Attributes:
        decisions: The folder with each decision's observation, action mask, action and outcome.
        hidden: The folder with what the seat could not know, such as the others' hands.
        games: The number of games.
        rows: The number of decisions.
    """

    decisions: Path
    hidden: Path
    games: int
    rows: int


def write_dataset(
    game: str,
    agent: AgentLike,
    *opponents: AgentLike,
    folder: str | Path,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    same_agents: bool = False,
    workers: int | None = None,
    show_progress: bool = False,
    **options: Any,
) -> Dataset:
    """Play games, and write every seat's decisions as Parquet files for offline learning.

    Every deal (a shuffle with its dice) is played once in each rotation of the seats. To resume
    after an interruption, call it again with the same arguments.

    Args:
        game: "labors" or "brothers".
        agent: The agent that takes one seat. It is anything that `twelve.agent` takes.
        *opponents: The agents in the other seats, in order. They repeat if there are more seats.
        folder: Where to write. It must be empty, or hold this same dataset.
        games: The number of games, rounded up to a multiple of the players.
        seed: Decides the deals, which differ from those of `twelve.evaluate` with the same seed.
        same_agents: Resume even if an agent now plays differently in the games that are played
            again as a check, or asks another chat server.
        workers: The number of processes in which copies of the agents play. By default the agents
            themselves play, in this process.
        show_progress: Whether to show a progress bar.
        **options: The game's options, such as `players` and `max_turns`.

    Returns:
        A named tuple with the folders `decisions` and `hidden`, and the numbers of `games` and
        `rows`.

    Raises:
        TwelveError: If an argument is invalid, if an agent cannot be loaded or fails in a game, or
            if `folder` holds other work or a damaged file.

    Example:
        >>> dataset = twelve.write_dataset("labors", "greedy", "thief", folder="data", games=20)
        >>> decisions = pandas.read_parquet(dataset.decisions)
    """
    setup = match_setup(game, **options)
    folder = user_path(folder)
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = int(checked_seed(seed))
    execution = Execution(workers, None, same_agents, show_progress)
    manifest = Manifest(folder, "dataset", DATASET_VERSION, upgrade_manifest)
    stored = dict(zip(manifest.get("agents", ()), manifest.get("identities", ()), strict=True))
    specs = specs_of([agent, *opponents], setup, stored)
    lineup = Lineup.of(specs[0], specs[1:])
    if execution.uses_other_processes and not lineup.in_flight:
        for spec in specs:
            spec.require_sendable()

    deals = range(deals_in(games, setup.players))
    total_games = len(deals) * setup.players
    deals_per_file = _deals_per_file(lineup, games)
    deals_seed = int(derived_seeds(np.uint64(seed), np.array([_DATASET_STREAM]))[0])
    fixed = {
        **setup.description,
        "reward": setup.reward,
        "seed": str(seed),  # Many JSON readers round numbers above 2^53.
        "games": total_games,
        "agents": [spec.name for spec in specs],
    }
    with manifest.claim(fixed):
        deals_per_file = manifest.setdefault("deals_per_file", deals_per_file)
        chunks = [
            Chunk(
                lineup,
                deals_seed,
                deals[start : start + deals_per_file],
                record=True,
                copies=execution.uses_copies,
                answers=folder / ANSWERS_FILE,
            )
            for start in deals[::deals_per_file]
        ]
        written = [chunk for chunk in chunks if files.is_written(folder, chunk)]
        missing = [chunk for chunk in chunks if not files.is_written(folder, chunk)]
        _admit_agents(manifest, lineup, written, same_agents)
        manifest.save()
        files.prepare_folder(folder, setup)
        if missing:
            _write_missing(folder, missing, total_games, execution)
        rows = files.finish_folder(folder, chunks)
    return Dataset(folder / files.DECISIONS, folder / files.HIDDEN, total_games, rows)


def _deals_per_file(lineup: Lineup, games: int) -> int:
    """Return the size of a chunk, which must fit in memory and suit the agents' speed."""
    setup = lineup.setup
    by_memory = _MAX_TURNS_PER_CHUNK // setup.max_turns
    by_memory = min(max(by_memory, _MIN_GAMES_PER_CHUNK), _MAX_GAMES_PER_CHUNK)
    by_speed = games_per_chunk(lineup, if_unknown=games // _CHUNKS_AT_UNKNOWN_SPEED)
    deals = max(min(by_memory, by_speed) // setup.players, 1)
    return min(deals, deals_in(games, setup.players))


def _admit_agents(
    manifest: Manifest, lineup: Lineup, written: list[Chunk], same_agents: bool
) -> None:
    """Record the agents in the manifest, which is the JSON file that describes the dataset.

    If some chunks are `written` already, check their files, and check that no agent has changed. An
    agent's identity is a digest of its code, weights and options.
    """
    folder = manifest.folder
    names = manifest["agents"]
    # A dataset's manifest has the identities as a list, and `KnownAgents` needs them by name.
    manifest["identities"] = dict(zip(names, manifest.get("identities", ()), strict=False))
    known = KnownAgents(manifest, folder, same_agents)
    specs = list(dict.fromkeys(lineup.specs))
    if written:
        for spec in specs:
            known.check_identity(spec.name, spec.name, spec.identity)
    for chunk in written:
        files.check_files(folder, chunk, manifest.get("has_files_without_provenance", False))
    for spec in specs:
        # A user's agent is checked by playing written games again. That is not done if the lineup
        # has a chat model, or a user's agent that defines `identity()`. The agent then plays a few
        # fixed games against `greedy`, which are compared with their stored checksums.
        match = short_match(spec) if spec.is_checked and not lineup.can_play_again else None
        if not written:
            known.add(spec.name, spec, match)
        elif spec.is_checked and lineup.can_play_again:
            known.check(spec.name, spec, (files.stored_games(folder, chunk) for chunk in written))
        else:
            known.check(spec.name, spec, short_match=match)
        known.check_servers(spec.name, spec, bool(written) or has_answers(folder / ANSWERS_FILE))
    manifest["identities"] = [manifest["identities"][name] for name in names]


def _write_missing(
    folder: Path, chunks: list[Chunk], total_games: int, execution: Execution
) -> None:
    """Play and write `chunks`, which complete a dataset of `total_games`."""
    lineup = chunks[0].lineup
    (folder / files.FINISHED_FILE).unlink(missing_ok=True)
    # Chat models play in one process, since each process enforces request limits separately.
    workers = 1 if lineup.in_flight else min(execution.workers or 1, len(chunks))
    missing_games = sum(len(chunk.deals) for chunk in chunks) * lineup.setup.players
    bar = progress_bar(
        "writing",
        execution.show_progress,
        total=total_games,
        initial=total_games - missing_games,
        unit="game",
    )
    write = partial(files.write_chunk, folder.absolute())
    with bar, closing(run_tasks(write, chunks, workers)) as results:
        for games in results:
            bar.update(games)
