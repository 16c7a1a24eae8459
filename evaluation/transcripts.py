"""Reads back what agents noted during their games, such as a chat model's prompts and answers.

A note is a dict of texts and whole numbers that belongs to one decision. Stored games keep the
notes in a column of their Parquet files, and replays keep them in their JSON.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from twelve.agents.notes import Counts, Note, total
from twelve.envs.core import single
from twelve.evaluation.replays import Replay, as_replay
from twelve.evaluation.results.rows import NOTES_COLUMN, parquet_file
from twelve.evaluation.results.store import GAMES_FOLDER
from twelve.support.errors import TwelveError
from twelve.support.files import user_path

_COLUMNS = ["players", "focal", "field", "deal", "rotation", "seat", "agent", "reward"]


def transcripts(source: str | Path | Replay | Iterable[Replay | str | Path]) -> pd.DataFrame:
    """Return a data frame with a row for each note that an agent made, such as a chat model's call.

    Args:
        source: The folder of a match, tournament, benchmark or dataset, or a folder of recorded
            games. It may also be one or more replays, or their files.

    Returns:
        A frame with `game`, `seat`, `agent`, that seat's final `reward`, the decision's `step`,
        and a column for each entry of the notes. Stored games add `players`, the measured agent as
        `focal` and its opponents as `field`. A benchmark adds its subfolder as `table`.

    Raises:
        TwelveError: If the games have no notes, or a file cannot be read.
    """
    if isinstance(source, str | Path) and user_path(source).is_dir():
        folder = user_path(source)
        rows = [*_rows_from_store(folder), *_rows_from_replays(sorted(folder.glob("game-*.json")))]
    elif isinstance(source, str | Path | Replay):
        rows = list(_rows_from_replays([source]))
    else:
        rows = list(_rows_from_replays(source))
    if not rows:
        raise TwelveError("these are no finished games with a transcript or other notes")
    return pd.DataFrame(rows)


def counts_in(folder: Path) -> dict[str, Counts]:
    """Return the totals of the numbers in each agent's notes, over all games stored in `folder`."""
    counts_by_agent: dict[str, Counts] = {}
    for _, row, notes in _stored_notes(folder):
        earlier = counts_by_agent.get(row["agent"], {})
        counts_by_agent[row["agent"]] = total([earlier, *notes])
    return {agent: counts for agent, counts in counts_by_agent.items() if counts}


class _SeatNotes(NamedTuple):
    """The notes of one seat in one stored game."""

    subfolder: str  # A benchmark keeps games in several subfolders. Otherwise this is ".".
    row: dict[str, Any]  # The seat's values of `_COLUMNS`.
    notes: list[Note]


def _stored_notes(folder: Path) -> Iterator[_SeatNotes]:
    """Yield every stored seat that has notes. A game that is in two files counts once."""
    seen = set()
    for file in sorted(folder.glob(f"**/{GAMES_FOLDER}/[0-9]*.parquet")):
        with parquet_file(file) as content:
            if NOTES_COLUMN not in content.schema.names:
                continue
            rows = content.read([*_COLUMNS, NOTES_COLUMN]).to_pylist()
        subfolder = file.parents[1].relative_to(folder).as_posix()
        lineup = file.stem.rpartition("-")[0]  # The part of the name that identifies the agents.
        for row in rows:
            notes = row.pop(NOTES_COLUMN)
            key = (subfolder, lineup, *row.values())
            if notes and key not in seen:
                seen.add(key)
                yield _SeatNotes(subfolder, row, json.loads(notes))


def _rows_from_store(folder: Path) -> Iterator[dict[str, Any]]:
    for subfolder, row, notes in _stored_notes(folder):
        context = {
            "players": row["players"],
            "focal": row["focal"],
            "field": row["field"],
            "game": row["deal"] * row["players"] + row["rotation"],
            "seat": row["seat"],
            "agent": row["agent"],
            "reward": row["reward"],
        }
        if subfolder != ".":
            context = {"table": subfolder, **context}
        for note in notes:
            yield context | note


def _rows_from_replays(sources: Iterable[Replay | str | Path]) -> Iterator[dict[str, Any]]:
    for game, source in enumerate(sources):
        replay = as_replay(source)
        rewards = single.final_rewards(replay.env().games)
        for note in replay.notes:
            seat = note["seat"]
            agent = replay.agents[seat] if replay.agents else None
            yield {"game": game, "seat": seat, "agent": agent, "reward": rewards[seat]} | note
