"""What agents note at their decisions: texts, which are kept, and counts, which are added up."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from twelve.envs.journal import Story
from twelve.support.errors import TwelveError

# `step` is the number of actions before the decision, and `seat` made it. The rest is the agent's.
Note: TypeAlias = dict[str, Any]
Counts: TypeAlias = dict[str, int]
PLACE = ("step", "seat")
# Tables put these beside an agent's own names.
_TAKEN = {*PLACE, "table", "players", "focal", "field", "game", "agent", "reward"}
_TAKEN |= {"identity", "win_rate", "low", "high", "gain"}
# Beside the story and not in it, so that no clone or dealt world has a seat's private words.
_NOTES: WeakKeyDictionary[Story, list[Note]] = WeakKeyDictionary()


def notes_in(story: Story) -> list[Note]:
    """The game's own list, oldest first."""
    return _NOTES.setdefault(story, [])


def new_note(step: int, seat: int, entries: Mapping[str, Any]) -> Note:
    note: Note = {"step": step, "seat": seat}
    for name, value in entries.items():
        if name in _TAKEN:
            raise TwelveError(f"a note cannot be named {name!r}, which results use themselves")
        if not isinstance(value, str | int | np.integer | np.bool):
            raise TwelveError(f"the note {name!r} must be a text or a whole number, not {value!r}")
        note[name] = value if isinstance(value, str) else int(value)
    return note


def texts_in(note: Note) -> dict[str, str]:
    return {name: value for name, value in note.items() if isinstance(value, str)}


def total(notes: Iterable[Mapping[str, Any]]) -> Counts:
    """Of notes, or of earlier totals."""
    counts: Counts = {}
    for note in notes:
        for name, value in note.items():
            if isinstance(value, int) and name not in PLACE:
                counts[name] = counts.get(name, 0) + value
    return counts


def counts_in_words(counts: Counts) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
