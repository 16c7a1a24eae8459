"""Datasets: a row for each decision of many games, with the hidden truth in a table of its own.

Each chunk of deals is one Parquet file in each table, so a kill loses only the chunks in flight.
"""

import json
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from twelve.agents.specs.loading import AgentLike
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.envs.options import Setup
from twelve.evaluation.dataset_rows import blocks
from twelve.evaluation.deals import MAX_GAMES, deal_chunks
from twelve.evaluation.lineup import Job, Label, Lineup
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import opened_atomically, user_path, write_atomically
from twelve.support.folders import claim
from twelve.support.workers import MAX_WORKERS, run_tasks

DATASET_VERSION = 1
DECISIONS, HIDDEN = "decisions", "hidden"
# A chunk's actions are in memory at once, so it has fewer games where they may be very long.
_FEWEST_GAMES, _MOST_GAMES, _MOST_TURNS = 16, 256, 2**22
# Under a seed, so that no match with that seed tests a policy on deals that it has learned from.
_DATASET_STREAM = 2**41


class Dataset(NamedTuple):
    """A finished dataset: two folders of Parquet files, whose rows correspond one to one."""

    decisions: Path
    hidden: Path
    games: int
    rows: int


class _Task(NamedTuple):
    folder: Path
    setup: Setup
    labels: list[Label]
    deals: range
    play: Job


def _file(folder: Path, table: str, deals: range) -> Path:
    return folder / table / f"{deals.start:09d}.parquet"


def _write(task: _Task) -> int:
    """Play a chunk and write its files. Returns its number of games."""
    played = task.play()
    with ExitStack() as stack:
        # The decisions close last, so a chunk that has them is whole.
        files = [
            stack.enter_context(opened_atomically(_file(task.folder, table, task.deals)))
            for table in (DECISIONS, HIDDEN)
        ]
        writers: list[pq.ParquetWriter] = []
        for block in blocks(task.setup, task.labels, task.deals, played):
            writers = writers or [
                stack.enter_context(pq.ParquetWriter(file, table.schema, compression="zstd"))
                for file, table in zip(files, block, strict=True)
            ]
            for writer, table in zip(writers, block, strict=True):
                writer.write_table(table)
    return played.seeds.size


def _prepare(folder: Path, setup: Setup) -> None:
    for table in (DECISIONS, HIDDEN):
        (folder / table).mkdir(exist_ok=True)
    if not (file := folder / "names.json").exists():  # for readers that do not have this package
        layout = setup.game.layout.slices(setup.players)
        bounds = {name: [part.start, part.stop] for name, part in layout.items()}
        names = {"action_names": setup.game.action_names, "observation_layout": bounds}
        write_atomically(file, json.dumps(names) + "\n")


def _count_rows(folder: Path, deals: range) -> int:
    file = _file(folder, DECISIONS, deals)
    try:
        with file.open("rb") as source:
            return int(pq.read_metadata(source).num_rows)
    except (pa.ArrowInvalid, OSError) as error:
        raise TwelveError(
            f"cannot read {file} ({error}); if it is damaged, remove it and repeat the command"
        ) from error


def write_dataset(
    game: str,
    agent: AgentLike,
    *opponents: AgentLike,
    folder: str | Path,
    games: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    show_progress: bool = False,
    **options: Any,
) -> Dataset:
    """Seat the agents as `evaluate` does, and write what `folder` still lacks of their games.

    By default your own objects play, in this process. With `workers`, copies of them play on that
    many cores. `options` are those of the game.
    """
    setup, folder = Setup(game, **options), user_path(folder)
    if setup.shaping or setup.on_illegal != "raise":
        raise TwelveError(
            "a dataset holds legal actions and final outcomes, so it takes neither "
            'reward="shaped" nor on_illegal="terminate"'
        )
    games, seed = whole_number("games", games, 1, MAX_GAMES), int(checked_seed(seed))
    if workers is not None:
        whole_number("workers", workers, 1, MAX_WORKERS)
    lineup = Lineup(setup, (agent, *opponents), copies=workers is not None)
    affordable = min(max(_MOST_TURNS // setup.max_turns, _FEWEST_GAMES), _MOST_GAMES)
    at_once = min(affordable, lineup.games_at_once(games))
    chunks = list(deal_chunks(games, setup.players, at_once))
    total = chunks[-1].stop * setup.players
    deals_seed = int(derived_seeds(np.uint64(seed), np.array([_DATASET_STREAM]))[0])

    def task(deals: range) -> _Task:
        play = lineup.job(deals_seed, deals, record=True, assess=False)
        return _Task(folder.absolute(), setup, lineup.labels_by_place, deals, play)

    manifest = {
        **setup.table,
        "reward": setup.reward,
        "seed": str(seed),  # as text, since many JSON readers round numbers above 2^53
        "games": total,
        "deals_per_file": len(chunks[0]),
        "agents": [label.name for label in lineup.labels],
        "identities": [label.identity for label in lineup.labels],
    }
    with claim(folder, "dataset", DATASET_VERSION, manifest):
        _prepare(folder, setup)
        if missing := [each for each in chunks if not _file(folder, DECISIONS, each).exists()]:
            done = total - sum(map(len, missing)) * setup.players
            bar = tqdm(None, "writing", total, initial=done, unit="game", disable=not show_progress)
            cores = min(workers or 1, len(missing))
            with bar, closing(run_tasks(_write, map(task, missing), cores)) as results:
                for count in results:
                    bar.update(count)
        rows = sum(_count_rows(folder, deals) for deals in chunks)
    return Dataset(folder / DECISIONS, folder / HIDDEN, total, rows)
