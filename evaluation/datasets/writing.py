"""Datasets: a row for each decision of many games, with the hidden truth in a table of its own.

Each chunk of deals is one Parquet file in each table, so a kill loses only the chunks in flight.
"""

import json
import zlib
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from twelve.agents.answer_log import ANSWERS_FILE
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import specs_of
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.evaluation.datasets.rows import SPLITS, blocks
from twelve.evaluation.matches import GAMES, match_setup
from twelve.evaluation.results.deals import MAX_GAMES, Chunk, Lineup, deal_seeds, deals_in
from twelve.evaluation.results.known_agents import KnownAgents, has_answers
from twelve.evaluation.results.labels import Label, foreign_file
from twelve.evaluation.results.playing_again import StoredGames, short_match
from twelve.evaluation.results.rows import as_parquet, parquet_file
from twelve.evaluation.results.store import GAMES_FOLDER
from twelve.evaluation.results.upgrades import upgrade_manifest
from twelve.support.errors import whole_number
from twelve.support.execution import Execution
from twelve.support.files import opened_atomically, user_path, write_atomically
from twelve.support.folders import Manifest
from twelve.support.workers import run_tasks

DATASET_VERSION = 2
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
