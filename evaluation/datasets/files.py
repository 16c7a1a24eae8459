"""The files of a dataset."""

import json
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from twelve.evaluation.datasets.rows import SPLITS, blocks
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import deal_seeds
from twelve.evaluation.results.labels import Label, foreign_file
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing_again import StoredGames
from twelve.evaluation.results.rows import as_parquet, parquet_file
from twelve.evaluation.results.store import GAMES_FOLDER
from twelve.support.files import opened_atomically, write_atomically

DECISIONS, HIDDEN = "decisions", "hidden"
FINISHED_FILE, CARD_FILE = "_SUCCESS", "README.md"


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
        metadata = Label.of(chunk.lineup, chunk.seed, chunk.record).metadata(chunk.deals.start)
        writers: list[pq.ParquetWriter] = []
        for block in blocks(chunk, played):
            writers = writers or [
                stack.enter_context(_writer(file, table.schema.with_metadata(metadata)))
                for file, table in zip(files, block, strict=True)
            ]
            for writer, table in zip(writers, block, strict=True):
                writer.write_table(table)
    return played.seeds.size


def _writer(file: BinaryIO, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True)


def _is_written(folder: Path, chunk: Chunk) -> bool:
    return all(path.exists() for path in _files(folder, chunk.deals))


def _check_files(folder: Path, chunk: Chunk, may_lack_label: bool) -> None:
    """Read a written chunk through, so that damage and another dataset's files are noticed."""
    label = Label.of(chunk.lineup, chunk.seed, chunk.record)
    seeds = set(deal_seeds(chunk.seed, chunk.deals).tolist())
    for path in _files(folder, chunk.deals):
        with parquet_file(path) as file:
            label.check(path, file.schema_arrow, chunk.deals.start, may_lack_label)
            for group in range(file.num_row_groups):
                rows = file.read_row_group(group)
                if "seed" in rows.column_names and set(rows["seed"].unique().to_pylist()) - seeds:
                    raise foreign_file(path)


def _stored_games(folder: Path, chunk: Chunk) -> StoredGames:
    with parquet_file(_files(folder, chunk.deals)[0]) as file:
        rows = file.read(["game", "action"])
    players = chunk.lineup.setup.players
    later_games = np.arange(chunk.deals.start * players + 1, chunk.deals.stop * players)
    starts = rows["game"].to_numpy().searchsorted(later_games)
    by_game = np.split(rows["action"].to_numpy().astype(np.uint8), starts)
    return StoredGames(
        chunk._replace(copies=True), [zlib.crc32(actions.tobytes()) for actions in by_game]
    )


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
