"""Converts played games to and from a Parquet file, which has a row for each seat of each game.

The rows are ordered by deal (a shuffle), then by rotation (a seating of the agents), and then by
place (an agent's index in the lineup). The agent in place 0 is called focal, and the rest are its
field.

A lineup lists the agent for each player. Notes are what an agent recorded at its decisions, such as
a chat model's answers.
"""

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
from twelve.evaluation.results.provenance import Provenance
from twelve.support.errors import TwelveError

NOTES_COLUMN = "notes"  # Each seat's notes as a JSON list. A file without notes lacks the column.


def as_parquet(chunk: Chunk, played: PlayedGames, checksums: Sequence[int] = ()) -> bytes:
    """Return the content of the file for a played chunk of deals.

    `checksums` of the games' actions go into its metadata. A later command plays some of the games
    again and compares their checksums, to see that a user's agent has not changed.
    """
    provenance = Provenance.of(chunk.lineup, chunk.seed, chunk.record)
    metadata = provenance.metadata(chunk.deals.start, checksums)
    table = pa.table(_columns(chunk, played, provenance), metadata=metadata)
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, compression="zstd", write_page_checksum=True)
    return bytes(buffer.getvalue().to_pybytes())


def _columns(chunk: Chunk, played: PlayedGames, provenance: Provenance) -> dict[str, Any]:
    players = chunk.lineup.setup.players
    deal, rotation, place = np.indices(played.rewards.shape).reshape(3, -1)
    row_count = len(deal)
    columns: dict[str, Any] = {
        "players": np.full(row_count, players, np.int8),
        "focal": pa.repeat(provenance.names[0], row_count),
        "field": pa.repeat(provenance.field, row_count),
        "deal": deal + chunk.deals.start,
        "rotation": rotation.astype(np.int8),
        "seed": played.seeds[deal, rotation],
        "seat": played.seats.ravel().astype(np.int8),
        "agent": pa.array(provenance.names).take(place),
        "is_focal": place == 0,
        "reward": played.rewards.ravel(),
        "winners": np.count_nonzero(played.rewards, axis=2)[deal, rotation].astype(np.int8),
        "turns": played.turns[deal, rotation],
        "truncated": played.truncated[deal, rotation],
    }
    if chunk.lineup.setup.game.has_scores:
        columns["score"] = played.scores.ravel()
    if chunk.record:
        assert played.actions is not None
        columns["actions"] = _on_focal_rows(played.actions, players)
    if chunk.record and chunk.assess:
        games = range(played.seeds.size)
        assessments = [json.dumps(played.assessments.get(game, {})) for game in games]
        columns["figures"] = _on_focal_rows(assessments, players)
    if played.notes:
        columns[NOTES_COLUMN] = _notes_column(played, players)
    return columns


def _on_focal_rows(by_game: Sequence[object], players: int) -> list[object]:
    """Return a column with each game's value in its first row, and nulls in its other rows."""
    column: list[object] = [None] * (len(by_game) * players)
    column[::players] = by_game
    return column


def _notes_column(played: PlayedGames, players: int) -> pa.Array:
    cells = []
    for row, seat in enumerate(played.seats.ravel().tolist()):
        game_notes = played.notes.get(row // players, ())
        seat_notes = [note for note in game_notes if note["seat"] == seat]
        cells.append(json.dumps(seat_notes) if seat_notes else None)
    return pa.array(cells, "large_string")


def games_from_rows(table: pa.Table, players: int) -> PlayedGames:
    """Rebuild the games from the rows of whole deals.

    Files keep only the win rewards: 1 for a win, 0 for a loss, and a share of 1 for a tie on
    points. They lack `payoffs`, the final rewards in the scheme that the game's `reward` option
    selects. So the result's `payoffs` is the same as its `rewards`.
    """

    def by_place(name: str) -> Any:
        return table[name].to_numpy().reshape(-1, players, players)

    def by_game(name: str) -> Any:
        return by_place(name)[..., 0]

    rewards = by_place("reward")
    has_scores = "score" in table.column_names
    return PlayedGames(
        seeds=by_game("seed"),
        seats=by_place("seat"),
        rewards=rewards,
        payoffs=rewards,
        scores=by_place("score") if has_scores else np.zeros(rewards.shape, np.int16),
        turns=by_game("turns"),
        truncated=by_game("truncated"),
        actions=_from_focal_rows(table, "actions") or None,
        assessments=_read_assessments(table),
        notes=_read_notes(table, players),
    )


def _from_focal_rows(table: pa.Table, name: str) -> list[Any]:
    """Return a column's value for each game, or an empty list if the file lacks the column."""
    if name not in table.column_names:
        return []
    return list(table[name].drop_null().to_pylist())


def _read_assessments(table: pa.Table) -> dict[int, dict[int, Assessment]]:
    assessments = {}
    for game, text in enumerate(_from_focal_rows(table, "figures")):
        by_step = json.loads(text)
        assessments[game] = {int(step): Assessment(*fields) for step, fields in by_step.items()}
    return assessments


def _read_notes(table: pa.Table, players: int) -> dict[int, list[Note]]:
    """Return each game's notes, with those of all its seats merged in the order of play."""
    if NOTES_COLUMN not in table.column_names:
        return {}
    notes: dict[int, list[Note]] = {}
    for row, text in enumerate(table[NOTES_COLUMN].to_pylist()):
        if text is not None:
            notes.setdefault(row // players, []).extend(json.loads(text))
    for game_notes in notes.values():
        game_notes.sort(key=itemgetter("step"))
    return notes


@contextmanager
def parquet_file(file: Path) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file, and turn any error in reading it into a `TwelveError`."""
    # `OSFile` avoids two faults of pyarrow. Given a path with a colon, such as `cup-10:30`, it
    # would take it for a URI. Given a Python file, its threads may free what they have read while
    # Python exits, which aborts the process (apache/arrow#34314).
    try:
        source = pa.OSFile(os.fsencode(file))
    except OSError as error:
        raise TwelveError(f"cannot read {file}: {error}") from error
    with source:
        try:
            yield pq.ParquetFile(source, page_checksum_verification=True)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):  # The disk has failed, and the file may be intact.
                raise TwelveError(f"cannot read {file}: {error}") from error
            raise TwelveError(f"{file} is damaged; delete it and repeat the command") from error
