"""An observation as tables of cards, seats and the game's own things. Values are only moved."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from twelve.envs.core.sight import Relation
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

CARD, SEAT, TABLE = "card", "seat", "table"
_OBSERVERS_NAMES = {"has_turn": "my_turn"}  # for those parts of a seat that it calls otherwise


class Action(NamedTuple):
    """`kind` and `row` say which entity it names, and are None if it names none."""

    verb: str
    kind: str | None
    row: int | None


class Entities:
    """Every value of an observation goes to exactly one place.

    A value that concerns an opponent and another entity, such as that opponent's attacks on a
    brother, is a column of the other entity's table.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, layout = setup, setup.game.layout
        self.names: dict[str, tuple[str, ...]] = {
            CARD: setup.game.kind_names,
            **{name: kind.names for name, kind in layout.entities.items()},
            SEAT: ("observer", *(f"opponent_{places}" for places in range(1, setup.players))),
        }
        """For each kind of entity, the name of each row."""
        columns = self._columns()
        self.columns = {kind: tuple(found) for kind, found in columns.items()}
        """For each table, the name of each column."""
        self.positions: dict[str, Array] = {
            kind: np.stack(list(found.values()), axis=-1) for kind, found in columns.items()
        }
        """For each table, where each of its values lies in the observation."""
        self.actions = tuple(map(self._action, setup.game.action_names))
        """For each action, its verb and the entity that it names."""
        self.relations = {name: self._checked(name, r) for name, r in layout.relations.items()}
        """The printed facts that link entities, by name."""

    def split(self, observations: Any) -> dict[str, Any]:
        """Arrays or tensors of shape (..., rows, columns), and "table" of shape (..., columns)."""
        shape = tuple(getattr(observations, "shape", ()))
        if shape[-1:] != (self.setup.observation_size,):
            given = f"the shape {shape}" if shape else f"a {type(observations).__name__}"
            raise TwelveError(
                f"split takes an array or tensor of observations, whose length in {self.setup} is "
                f"{self.setup.observation_size}, not {given}"
            )
        return {kind: observations[..., positions] for kind, positions in self.positions.items()}

    def _columns(self) -> dict[str, dict[str, Array]]:
        """By table and column, the positions of its values."""
        layout, players = self.setup.game.layout, self.setup.players
        slices = layout.slices(players)
        columns: dict[str, dict[str, Array]] = defaultdict(dict)
        for name, part in layout.parts(players).items():
            positions = np.arange(self.setup.observation_size)[slices[name]]
            kind = CARD if part.shape == ("kinds",) else str(part.shape[0]) if part.shape else ""
            if kind in self.names:
                columns[kind][name] = positions
            else:
                labels = self._labels(name, len(positions))
                columns[TABLE] |= zip(labels, positions, strict=True)
        table = columns[TABLE]
        for name in [n.removeprefix("opponent_1.") for n in table if n.startswith("opponent_1.")]:
            if (own := _OBSERVERS_NAMES.get(name, name)) not in table:
                raise TwelveError(f"the sight shows each opponent's {name}, but not the observer's")
            others = (f"{seat}.{name}" for seat in self.names[SEAT][1:])
            columns[SEAT][name] = np.array([table.pop(each) for each in (own, *others)])
        return {kind: columns[kind] for kind in (*self.names, TABLE)}

    def _labels(self, name: str, size: int) -> Iterator[str]:
        if name == "phase":
            yield from (f"phase:{phase.name.lower()}" for phase in self.setup.game.phases)
        else:
            yield from [name] if size == 1 else (f"{name}:{index}" for index in range(size))

    def _action(self, name: str) -> Action:
        verb, _, subject = name.partition(":")
        named = [
            Action(verb, kind, rows.index(row))
            for kind, rows in self.names.items()
            if (row := f"{verb}_{subject}" if kind == SEAT else subject) in rows
        ]
        if len(named) > 1:
            raise TwelveError(f"the action {name} names a {named[0].kind} and a {named[1].kind}")
        return named[0] if named else Action(verb, None, None)

    def _checked(self, name: str, relation: Relation) -> Relation:
        shape = tuple(len(self.names.get(kind, ())) for kind in (relation.source, relation.target))
        if relation.matrix.shape != shape:
            raise TwelveError(
                f"the relation {name} needs a row for each {relation.source} and a column for each "
                f"{relation.target}, not the shape {relation.matrix.shape}"
            )
        return relation._replace(matrix=relation.matrix.astype(np.float32))
