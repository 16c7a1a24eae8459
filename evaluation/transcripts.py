"""The agents' notes, such as a chat model's prompts and answers, read back from games."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from twelve.agents.notes import Counts, total
from twelve.envs.core import single
from twelve.evaluation.replays import Replay
from twelve.evaluation.results.rows import NOTES, parquet_file
from twelve.evaluation.results.store import GAMES_FOLDER
from twelve.support.errors import TwelveError
from twelve.support.files import user_path

_LINEUP = ["players", "focal", "field"]


def transcripts(source: str | Path | Replay | Iterable[Replay | str | Path]) -> pd.DataFrame:
    """A row for each note, which for a chat model is a call, with that seat's final `reward`.

    `source` is the folder of a match, tournament, benchmark or dataset, a folder of recorded
    games, or some replays or their files.
    """
    if isinstance(source, str | Path) and (folder := user_path(source)).is_dir():
        rows = [*_stored(folder), *_recorded(sorted(folder.glob("game-*.json")))]
    else:
        rows = [*_recorded([source] if isinstance(source, str | Path | Replay) else source)]
    if not rows:
        raise TwelveError("these are no finished games with a transcript or other notes")
    return pd.DataFrame(rows)


def counts_in(folder: Path) -> dict[str, Counts]:
    """By agent, over all the stored games."""
    counts: dict[str, Counts] = {}
    for _, seat, notes in _seats(folder):
        counts[seat["agent"]] = total([counts.get(seat["agent"], {}), *notes])
    return {name: each for name, each in counts.items() if each}


def _seats(folder: Path) -> Iterator[tuple[str, dict[str, Any], list[dict[str, Any]]]]:
    """Each seat that has notes, with the folder of its table. A game in two files counts once."""
    seen = set()
    for file in sorted(folder.glob(f"**/{GAMES_FOLDER}/[0-9]*.parquet")):
        with parquet_file(file) as content:
            columns = [*_LINEUP, "deal", "rotation", "seat", "agent", "reward", NOTES]
            rows = content.read(columns).to_pylist() if NOTES in content.schema.names else []
        table = file.parents[1].relative_to(folder).as_posix()
        for row in rows:
            notes, key = row.pop(NOTES), (table, file.stem.rpartition("-")[0], *row.values())
            if notes and key not in seen:
                seen.add(key)
                yield table, row, json.loads(notes)


def _stored(folder: Path) -> Iterator[dict[str, Any]]:
    for table, row, notes in _seats(folder):
        place = {"table": table} if table != "." else {}  # a benchmark has several
        game = row.pop("deal") * row["players"] + row.pop("rotation")
        lineup = {name: row.pop(name) for name in _LINEUP}
        yield from (place | lineup | {"game": game} | row | note for note in notes)


def _recorded(sources: Iterable[Replay | str | Path]) -> Iterator[dict[str, Any]]:
    for game, source in enumerate(sources):
        replay = source if isinstance(source, Replay) else Replay.load(source)
        rewards = single.final_rewards(replay.env().games)
        for note in replay.notes:
            seat = note["seat"]
            agent = replay.agents[seat] if replay.agents else None
            yield {"game": game, "seat": seat, "agent": agent, "reward": rewards[seat]} | note
