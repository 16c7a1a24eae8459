"""Writes and checks the files in a dataset's folder.

A dataset has two tables with the same rows. `decisions/` has what each seat knew and did, and
`hidden/` has what it could not know. The deals (shuffles) are played in chunks, and each chunk is
one Parquet file in each table, so a killed process loses only the chunks that were being played.
"""

import json
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from twelve.envs.options import Setup
from twelve.evaluation.datasets.rows import SPLITS, blocks
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import PlayedGames, deal_seeds
from twelve.evaluation.results.playing_again import StoredGames
from twelve.evaluation.results.provenance import Provenance, foreign_file
from twelve.evaluation.results.rows import as_parquet, parquet_file
from twelve.evaluation.results.store import GAMES_FOLDER
from twelve.support.files import opened_atomically, write_atomically

DECISIONS = "decisions"
HIDDEN = "hidden"
FINISHED_FILE = "_SUCCESS"
_CARD_FILE = "README.md"
_NAMES_FILE = "names.json"


class _ChunkFiles(NamedTuple):
    decisions: Path
    hidden: Path


def _files_of(folder: Path, chunk: Chunk) -> _ChunkFiles:
    name = f"{chunk.deals.start:09d}.parquet"
    return _ChunkFiles(folder / DECISIONS / name, folder / HIDDEN / name)


def prepare_folder(folder: Path, setup: Setup) -> None:
    """Create the tables' folders, and a file of names for readers that do not have this package."""
    for table in (DECISIONS, HIDDEN):
        (folder / table).mkdir(exist_ok=True)
    if not (folder / _NAMES_FILE).exists():
        layout = setup.game.layout.slices(setup.players)
        bounds = {name: [part.start, part.stop] for name, part in layout.items()}
        names = {"action_names": setup.game.action_names, "observation_layout": bounds}
        write_atomically(folder / _NAMES_FILE, json.dumps(names) + "\n")


def write_chunk(folder: Path, chunk: Chunk) -> int:
    """Play a chunk and write its files. Return the number of its games."""
    played = chunk.play()
    paths = _files_of(folder, chunk)
    for path in paths:  # A crash must not leave one old file paired with one new file.
        path.unlink(missing_ok=True)
    if played.notes:
        _write_notes(folder, paths.decisions.name, chunk, played)

    metadata = Provenance.of(chunk.lineup, chunk.seed, chunk.record).metadata(chunk.deals.start)
    with ExitStack() as stack:
        files = [stack.enter_context(opened_atomically(path, folder)) for path in paths]
        writers: list[pq.ParquetWriter] = []
        for block in blocks(chunk, played):
            if not writers:  # A writer needs its table's schema, which the first block gives.
                for file, table in zip(files, block, strict=True):
                    writer = _parquet_writer(file, table.schema.with_metadata(metadata))
                    writers.append(stack.enter_context(writer))
            for writer, table in zip(writers, block, strict=True):
                writer.write_table(table)
    return played.seeds.size


def _write_notes(folder: Path, name: str, chunk: Chunk, played: PlayedGames) -> None:
    """Store the agents' notes, such as a chat model's answers, as `twelve.evaluate` does."""
    (folder / GAMES_FOLDER).mkdir(exist_ok=True)
    content = as_parquet(chunk._replace(record=False), played)
    write_atomically(folder / GAMES_FOLDER / name, content, folder)


def _parquet_writer(file: BinaryIO, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True)


def is_written(folder: Path, chunk: Chunk) -> bool:
    """Return whether both of the chunk's files exist."""
    return all(path.exists() for path in _files_of(folder, chunk))


def check_files(folder: Path, chunk: Chunk, may_lack_provenance: bool) -> None:
    """Read a chunk's files through, and raise `TwelveError` if one is damaged or has other games.

    `may_lack_provenance` allows an older release's files, whose metadata is silent on their games.
    """
    provenance = Provenance.of(chunk.lineup, chunk.seed, chunk.record)
    expected_seeds = set(deal_seeds(chunk.seed, chunk.deals).tolist())
    for path in _files_of(folder, chunk):
        with parquet_file(path) as file:
            provenance.check(path, file.schema_arrow, chunk.deals.start, may_lack_provenance)
            for group in range(file.num_row_groups):
                rows = file.read_row_group(group)  # This verifies the checksums of its pages.
                has_seeds = "seed" in rows.column_names
                if has_seeds and not expected_seeds.issuperset(rows["seed"].unique().to_pylist()):
                    raise foreign_file(path)


def stored_games(folder: Path, chunk: Chunk) -> StoredGames:
    """Return a checksum of each written game's actions, to compare with a new play of the chunk."""
    with parquet_file(_files_of(folder, chunk).decisions) as file:
        rows = file.read(["game", "action"])
    players = chunk.lineup.setup.players
    games_after_first = np.arange(chunk.deals.start * players + 1, chunk.deals.stop * players)
    first_rows = rows["game"].to_numpy().searchsorted(games_after_first)
    actions_by_game = np.split(rows["action"].to_numpy().astype(np.uint8), first_rows)
    checksums = [zlib.crc32(actions.tobytes()) for actions in actions_by_game]
    return StoredGames(chunk._replace(copies=True), checksums)


def finish_folder(folder: Path, chunks: list[Chunk]) -> int:
    """Add the dataset's README, mark the dataset as finished, and return its number of rows."""
    rows = 0
    for chunk in chunks:
        with parquet_file(_files_of(folder, chunk).hidden) as file:
            rows += file.metadata.num_rows
            hidden_schema = file.schema_arrow
    if not (folder / _CARD_FILE).exists():
        write_atomically(folder / _CARD_FILE, _card(hidden_schema))
    if not (folder / FINISHED_FILE).exists():
        write_atomically(folder / FINISHED_FILE, "")
    return rows


def _card(hidden_schema: pa.Schema) -> str:
    """Return a README whose header lets Hugging Face's `datasets` load each split by name."""

    def config(name: str, table: str) -> dict[str, Any]:
        return {"config_name": name, "data_files": [{"split": name, "path": f"{table}/*.parquet"}]}

    configs = []
    for split in dict.fromkeys(SPLITS):
        selection = {"filters": [["split", "==", split]], "default": split == "train"}
        configs.append(config(split, DECISIONS) | selection)
    configs.append(config(HIDDEN, HIDDEN))
    # That library turns uint64 into int64 for NumPy and torch, so it is given the seeds as text.
    features = [
        {"name": column.name, "dtype": "string" if column.name == "seed" else str(column.type)}
        for column in hidden_schema
    ]
    header = {"configs": configs, "dataset_info": [{"config_name": HIDDEN, "features": features}]}
    return f"---\n{json.dumps(header)}\n---\nSee dataset.json.\n"
