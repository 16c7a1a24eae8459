"""Datasets: a row for each decision of many games, with the hidden truth in a table of its own.

Each chunk of deals is one Parquet file in each table, so a kill loses only the chunks in flight.
"""

from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from twelve.agents.answer_log import ANSWERS_FILE
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import specs_of
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.evaluation.datasets.files import (
    DECISIONS,
    FINISHED_FILE,
    HIDDEN,
    _check_files,
    _finish,
    _is_written,
    _prepare,
    _stored_games,
    _write,
)
from twelve.evaluation.matches import GAMES, match_setup
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import MAX_GAMES, deals_in
from twelve.evaluation.results.known_agents import KnownAgents, has_answers
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing_again import short_match
from twelve.evaluation.results.upgrades import upgrade_manifest
from twelve.support.errors import whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.folders import Manifest
from twelve.support.workers import run_tasks

DATASET_VERSION = 2
# A chunk's actions are in memory at once, so it has fewer games where they may be very long.
_FEWEST_GAMES, _MOST_GAMES, _MOST_TURNS = 16, 256, 2**22
_PIECES = 16  # for the cores to share, if an agent's speed is unknown
# Under a seed, so that no match with that seed tests a policy on deals that it has learned from.
_DATASET_STREAM = 2**41


class Dataset(NamedTuple):
    """A finished dataset: two folders of Parquet files, whose rows correspond one to one."""

    decisions: Path
    hidden: Path
    games: int
    rows: int


def _admit_agents(
    manifest: Manifest, lineup: Lineup, written: list[Chunk], same_agents: bool
) -> None:
    """Record the agents, and check them if they have played here."""
    folder, names = manifest.folder, manifest["agents"]
    # The manifest has a list of identities, and `KnownAgents` has them by name.
    manifest["identities"] = dict(zip(names, manifest.get("identities", ()), strict=False))
    known = KnownAgents(manifest, folder, same_agents)
    specs = dict.fromkeys(lineup.specs)
    for spec in specs if written else ():
        known.check_identity(spec.name, spec.name, spec.identity)
    for chunk in written:
        _check_files(folder, chunk, manifest.get("has_unlabelled_files", False))
    for spec in specs:
        match = short_match(spec) if spec.is_checked and not lineup.can_play_again else None
        if not written:
            known.add(spec.name, spec, match)
        elif spec.is_checked and lineup.can_play_again:
            known.check(spec.name, spec, (_stored_games(folder, chunk) for chunk in written))
        else:
            known.check(spec.name, spec, short_match=match)
        known.check_servers(spec.name, spec, bool(written) or has_answers(folder / ANSWERS_FILE))
    manifest["identities"] = [manifest["identities"][name] for name in names]


def _deals_per_file(lineup: Lineup, games: int) -> int:
    setup = lineup.setup
    affordable = min(max(_MOST_TURNS // setup.max_turns, _FEWEST_GAMES), _MOST_GAMES)
    games_at_once = min(affordable, lineup.games_at_once(unknown=games // _PIECES))
    return min(max(games_at_once // setup.players, 1), deals_in(games, setup.players))


def _write_missing(folder: Path, chunks: list[Chunk], games: int, execution: Execution) -> None:
    """Play and write `chunks`, which complete a dataset of so many `games`."""
    lineup = chunks[0].lineup
    (folder / FINISHED_FILE).unlink(missing_ok=True)
    workers = 1 if lineup.in_flight else min(execution.workers or 1, len(chunks))
    tasks = ((folder.absolute(), chunk) for chunk in chunks)
    written = games - sum(len(chunk.deals) for chunk in chunks) * lineup.setup.players
    bar = tqdm(
        desc="writing",
        total=games,
        initial=written,
        unit="game",
        disable=not execution.show_progress,
    )
    with bar, closing(run_tasks(_write, tasks, workers)) as results:
        for count in results:
            bar.update(count)


def write_dataset(
    game: str,
    agent: AgentLike,
    *opponents: AgentLike,
    folder: str | Path,
    games: int = GAMES,
    seed: int = 0,
    same_agents: bool = False,
    workers: int | None = None,
    show_progress: bool = False,
    **options: Any,
) -> Dataset:
    """Seat the agents as `evaluate` does, and write what `folder` still lacks of their games.

    By default your own objects play, in this process. With `workers`, copies of them play on that
    many cores. `options` are those of the game.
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
    for spec in specs if execution.uses_other_processes and not lineup.in_flight else ():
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
        written = [chunk for chunk in chunks if _is_written(folder, chunk)]
        _admit_agents(manifest, lineup, written, same_agents)
        manifest.save()
        _prepare(folder, lineup)
        if missing := [chunk for chunk in chunks if not _is_written(folder, chunk)]:
            _write_missing(folder, missing, total_games, execution)
        rows = _finish(folder, [chunk.deals for chunk in chunks])
    return Dataset(folder / DECISIONS, folder / HIDDEN, total_games, rows)
