"""Notes, which an agent attaches to its decisions with `Decisions.note`.

A note is a dict of texts, which are stored, and of counts, which results add up. Its key `step` is
the number of actions before the decision, and `seat` is who made it. The agent chooses the other
keys.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from twelve.envs.journal import Story
from twelve.support.errors import TwelveError

Note: TypeAlias = dict[str, Any]
Counts: TypeAlias = dict[str, int]

_DECISION_KEYS = ("step", "seat")
# Results have columns with these names, beside one for each name in a note.
_RESERVED_NAMES = {
    *_DECISION_KEYS,
    "table",
    "players",
    "focal",
    "field",
    "game",
    "agent",
    "reward",
    "identity",
    "win_rate",
    "low",
    "high",
    "gain",
    "microbits_inferred",
}
# A note may reveal a seat's hidden cards. So notes are kept outside a game's `Story` (its history),
# which would carry them into the copies of the game that other agents make for search.
_NOTES: WeakKeyDictionary[Story, list[Note]] = WeakKeyDictionary()


def notes_in(story: Story) -> list[Note]:
    """Return a game's notes, oldest first. Append to the list to add one."""
    return _NOTES.setdefault(story, [])


def new_note(step: int, seat: int, entries: Mapping[str, Any]) -> Note:
    """Return a note with an agent's entries, after checking their names and types."""
    note: Note = {"step": step, "seat": seat}
    for name, value in entries.items():
        if name in _RESERVED_NAMES:
            raise TwelveError(f"a note cannot be named {name!r}, which results use themselves")
        if not isinstance(value, str | int | np.integer | np.bool):
            raise TwelveError(f"the note {name!r} must be a text or a whole number, not {value!r}")
        note[name] = value if isinstance(value, str) else int(value)
    return note


def texts_in(note: Note) -> dict[str, str]:
    """Return the entries of a note that are texts."""
    return {name: value for name, value in note.items() if isinstance(value, str)}


def total(notes: Iterable[Mapping[str, Any]]) -> Counts:
    """Add up the counts in some notes, or in earlier totals, by name."""
    counts: Counts = {}
    for note in notes:
        for name, value in note.items():
            if isinstance(value, int) and name not in _DECISION_KEYS:
                counts[name] = counts.get(name, 0) + value
    return counts


def counts_in_words(counts: Counts) -> str:
    """Return counts as one line, such as `calls 1,200, replaced 3`."""
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
