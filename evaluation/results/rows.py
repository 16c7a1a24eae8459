"""A chunk of games as a Parquet file, with a row for each seat of each game."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from twelve.agents.asking import Assessment
from twelve.agents.notes import Note
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.labels import Label
from twelve.support.errors import TwelveError

NOTES = "notes"  # a column of JSON lists, in a file whose games have any


def as_parquet(chunk: Chunk, played: PlayedGames, checksums: Sequence[int] = ()) -> bytes:
    """Return the content of the chunk's file, which keeps any `checksums` of its games."""
    label = Label.of(chunk.lineup, chunk.seed, chunk.record)
    players = chunk.lineup.setup.players
    deal, rotation, place = np.indices(played.rewards.shape).reshape(3, -1)
    columns: dict[str, Any] = {
        "players": np.full(len(deal), players, np.int8),
        "focal": pa.repeat(label.names[0], len(deal)),
        "field": pa.repeat(label.field, len(deal)),
        "deal": deal + chunk.deals.start,
        "rotation": rotation.astype(np.int8),
        "seed": played.seeds[deal, rotation],
        "seat": played.seats.ravel().astype(np.int8),
        "agent": pa.array(label.names).take(place),
        "is_focal": place == 0,
        "reward": played.rewards.ravel(),
        "winners": np.count_nonzero(played.rewards, axis=2)[deal, rotation].astype(np.int8),
        "turns": played.turns[deal, rotation],
        "truncated": played.truncated[deal, rotation],
    }
    by_game: dict[str, Any] = {"actions": played.actions}
    if chunk.lineup.setup.game.has_scores:
        columns["score"] = played.scores.ravel()
    if chunk.assess:
        games = range(played.seeds.size)
        by_game["figures"] = [json.dumps(played.assessments.get(game, {})) for game in games]
    for name, values in by_game.items() if chunk.record else ():
        columns[name] = [
            None if row % players else values[row // players] for row in range(len(deal))
        ]
    if played.notes:
        own = (
            [note for note in played.notes.get(row // players, ()) if note["seat"] == seat]
            for row, seat in enumerate(played.seats.ravel().tolist())
        )
        columns[NOTES] = pa.array(
            [json.dumps(each) if each else None for each in own], "large_string"
        )
    file = pa.BufferOutputStream()
    table = pa.table(columns, metadata=label.metadata(chunk.deals.start, checksums))
    pq.write_table(table, file, compression="zstd", write_page_checksum=True)
    return bytes(file.getvalue().to_pybytes())


def played_in(table: pa.Table, players: int) -> PlayedGames:
    """The rows of whole deals, read back. They keep no payoffs but the win reward."""

    def column(name: str) -> Any:
        is_there = name in table.column_names  # Only a game with points has `score`.
        values = table[name].to_numpy() if is_there else np.zeros(len(table), np.int16)
        return values.reshape(-1, players, players)

    def by_game(name: str) -> list[Any]:
        return list(table[name].drop_null().to_pylist()) if name in table.column_names else []

    assessments = {
        game: {int(index): Assessment(*each) for index, each in json.loads(figures).items()}
        for game, figures in enumerate(by_game("figures"))
    }
    notes: dict[int, list[Note]] = {}
    for row, own in enumerate(table[NOTES].to_pylist() if NOTES in table.column_names else ()):
        if own is not None:
            game = notes.setdefault(row // players, [])
            game[:] = sorted([*game, *json.loads(own)], key=itemgetter("step"))
    seeds, turns, truncated = (column(name)[..., 0] for name in ("seed", "turns", "truncated"))
    rewards, actions = column("reward"), by_game("actions") or None
    return PlayedGames(
        seeds,
        column("seat"),
        rewards,
        rewards,
        column("score"),
        turns,
        truncated,
        actions,
        assessments,
        notes,
    )


@contextmanager
def parquet_file(file: Path) -> Iterator[pq.ParquetFile]:
    # Given a path, pyarrow would take `cup-10:30` for a URI. Given a Python file, its threads may
    # free what they have read while Python exits, which aborts the process (apache/arrow#34314).
    try:
        source = pa.OSFile(os.fsencode(file))
    except OSError as error:
        raise TwelveError(f"cannot read {file}: {error}") from error
    with source:
        try:
            yield pq.ParquetFile(source, page_checksum_verification=True)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):  # of the disk, and not of the content
                raise TwelveError(f"cannot read {file}: {error}") from error
            raise TwelveError(f"{file} is damaged; delete it and repeat the command") from error
