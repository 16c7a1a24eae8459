"""Datasets: a row for each decision of many games, with the hidden truth in a table of its own.

Each chunk of deals is one Parquet file in each table, so a kill loses only the chunks in flight.
"""

import json
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq
from tqdm import tqdm

from twelve.agents.answer_log import ANSWERS_FILE
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import specs_of
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.evaluation.datasets.rows import SPLITS, blocks
from twelve.evaluation.matches import GAMES, match_setup
from twelve.evaluation.probes import Roll, probe
from twelve.evaluation.results.deals import MAX_GAMES, Chunk, Lineup, deals_in, places_of
from twelve.evaluation.results.rows import as_parquet, parquet_file
from twelve.evaluation.results.store import GAMES_FOLDER
from twelve.support.errors import whole_number
from twelve.support.files import opened_atomically, user_path, write_atomically
from twelve.support.folders import Manifest
from twelve.support.workers import MAX_WORKERS, run_tasks

DATASET_VERSION = 1
DECISIONS, HIDDEN = "decisions", "hidden"
FINISHED_FILE, CARD_FILE = "_SUCCESS", "README.md"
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


def _files(folder: Path, deals: range) -> list[Path]:
    return [folder / table / f"{deals.start:09d}.parquet" for table in (DECISIONS, HIDDEN)]


def _write(task: tuple[Path, Chunk]) -> int:
    """Play a chunk and write its files. Returns its number of games."""
    folder, chunk = task
    played = chunk.play()
    with ExitStack() as stack:
        paths = _files(folder, chunk.deals)
        for path in paths:  # one that is left over must never pair with a new one
            path.unlink(missing_ok=True)
        if played.notes:  # in the form that a match keeps them
            (folder / GAMES_FOLDER).mkdir(exist_ok=True)
            noted = as_parquet(chunk._replace(record=False), played)
            write_atomically(folder / GAMES_FOLDER / paths[0].name, noted, folder)
        files = [stack.enter_context(opened_atomically(path, folder)) for path in paths]
        writers: list[pq.ParquetWriter] = []
        for block in blocks(chunk, played):
            writers = writers or [
                stack.enter_context(
                    pq.ParquetWriter(
                        file, table.schema, compression="zstd", write_page_checksum=True
                    )
                )
                for file, table in zip(files, block, strict=True)
            ]
            for writer, table in zip(writers, block, strict=True):
                writer.write_table(table)
    return played.seeds.size


def _is_written(folder: Path, deals: range) -> bool:
    """A file that is there is read through, so that damage is noticed."""
    if is_there := all(path.exists() for path in _files(folder, deals)):
        for path in _files(folder, deals):
            with parquet_file(path) as file:
                for group in range(file.num_row_groups):
                    file.read_row_group(group)
    return is_there


def _prepare(folder: Path, lineup: Lineup) -> None:
    for table in (DECISIONS, HIDDEN):
        (folder / table).mkdir(exist_ok=True)
    if not (file := folder / "names.json").exists():  # for readers that do not have this package
        layout = lineup.setup.game.layout.slices(lineup.setup.players)
        bounds = {name: [part.start, part.stop] for name, part in layout.items()}
        names = {"action_names": lineup.setup.game.action_names, "observation_layout": bounds}
        write_atomically(file, json.dumps(names) + "\n")


def _finish(folder: Path, chunks: list[range]) -> int:
    """Mark it as finished, add a card for Hugging Face's `datasets`, and count the rows."""
    rows = 0
    for deals in chunks:
        with parquet_file(_files(folder, deals)[1]) as file:
            rows, schema = rows + file.metadata.num_rows, file.schema_arrow

    def config(name: str, table: str, **more: Any) -> dict[str, Any]:
        files = [{"split": name, "path": f"{table}/*.parquet"}]
        return {"config_name": name, "data_files": files, **more}

    configs = [
        config(name, DECISIONS, filters=[["split", "==", name]], default=name == SPLITS[0])
        for name in dict.fromkeys(SPLITS)
    ]
    # That library turns uint64 into int64 for NumPy and torch, so it is given the seeds as text.
    types = [
        {"name": f.name, "dtype": "string" if f.name == "seed" else str(f.type)} for f in schema
    ]
    card = {
        "configs": [*configs, config(HIDDEN, HIDDEN)],
        "dataset_info": [{"config_name": HIDDEN, "features": types}],
    }
    texts = {CARD_FILE: f"---\n{json.dumps(card)}\n---\nSee dataset.json.\n", FINISHED_FILE: ""}
    for name in (name for name in texts if not (folder / name).exists()):
        write_atomically(folder / name, texts[name])
    return rows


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
    setup, folder = match_setup(game, **options), user_path(folder)
    games, seed = whole_number("games", games, 1, MAX_GAMES), int(checked_seed(seed))
    cores = 1 if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    manifest = Manifest(folder, "dataset", DATASET_VERSION)
    stored = dict(zip(manifest.get("agents", ()), manifest.get("identities", ()), strict=True))
    specs = specs_of([agent, *opponents], setup, stored)
    lineup = Lineup(tuple(specs[each] for each in places_of(len(opponents), setup.players)))
    cores = 1 if lineup.in_flight else cores
    for spec in specs if cores > 1 else ():
        spec.require_sendable()
    affordable = min(max(_MOST_TURNS // setup.max_turns, _FEWEST_GAMES), _MOST_GAMES)
    at_once = min(affordable, lineup.games_at_once(unknown=games // _PIECES))
    deals, names = deals_in(games, setup.players), [spec.name for spec in specs]
    total = deals * setup.players
    # The seed is text, since many JSON readers round numbers above 2^53.
    fixed = {**setup.table, "reward": setup.reward, "seed": str(seed), "games": total}
    with manifest.claim(fixed | {"agents": names}) as is_new:
        # A dataset lists its identities, where a roll has them by name.
        manifest["identities"] = dict(zip(names, manifest.get("identities", ()), strict=False))
        roll = Roll(manifest, folder, same_agents)
        is_begun = not is_new and any(folder.glob("*/*.parquet"))
        for spec in dict.fromkeys(specs):
            roll.admit(spec.name, spec.name, spec.identity, probe(spec), has_played=is_begun)
        manifest["identities"] = [manifest["identities"][name] for name in names]
        step = manifest.setdefault("deals_per_file", min(max(at_once // setup.players, 1), deals))
        manifest.save()
        _prepare(folder, lineup)
        chunks = [range(first, min(first + step, deals)) for first in range(0, deals, step)]
        if missing := [each for each in chunks if not _is_written(folder, each)]:
            (folder / FINISHED_FILE).unlink(missing_ok=True)
            deals_seed = int(derived_seeds(np.uint64(seed), np.array([_DATASET_STREAM]))[0])
            terms = True, False, workers is not None, folder / ANSWERS_FILE
            tasks = (
                (folder.absolute(), Chunk(lineup, deals_seed, each, *terms)) for each in missing
            )
            done = total - sum(map(len, missing)) * setup.players
            bar = tqdm(None, "writing", total, initial=done, unit="game", disable=not show_progress)
            with bar, closing(run_tasks(_write, tasks, min(cores, len(missing)))) as results:
                for count in results:
                    bar.update(count)
        return Dataset(folder / DECISIONS, folder / HIDDEN, total, _finish(folder, chunks))
