"""Rearranges flat observations into tables, for networks that share weights among similar things.

An entity is one such thing: a kind of card, a seat, or something that only one game has, such as a
brother (a character in Twelve Brothers) or a board space. Each kind of entity gets a table, with a
row for each entity. The columns are the observation's named parts, such as "hand" or
"opponent_1.known_hand".
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from twelve.envs.core.sight import Part, Relation
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

# The kinds of entity that every game has.
CARD = "card"
SEAT = "seat"
TABLE = "table"  # The key of the values that belong to no entity, such as the deck's size.

_FIRST_OPPONENT = "opponent_1."  # The names of that seat's parts start with this.
# Maps the name of an opponent's part to that of the observer's same part, where the two differ.
_OBSERVER_PART_NAMES = {"has_turn": "my_turn"}


class Action(NamedTuple):
    """An action, split into what it does and the entity that it does it to.

    Attributes:
        verb: The start of the action's name, such as "kill" in "kill:ivan".
        kind: The kind of the entity, or None if the action names none, as "pass" does.
        row: The entity's row in the table of that kind, or None likewise.
    """

    verb: str
    kind: str | None
    row: int | None


class Entities:
    """Splits observations into a table for each kind of entity. Make one with `twelve.entities`.

    Every value of an observation goes to exactly one cell, unchanged. A value that concerns both
    an opponent and another entity, such as that opponent's attacks on a brother, is in the other
    entity's table. The values that concern no entity are under the key "table".

    Attributes:
        names: For each kind of entity, the name of each row. Row 0 of "seat" is the observer, and
            the other seats follow to its left.
        columns: For each key of `split`, the name of each column.
        positions: For each key of `split`, an array of the table's shape that has the index of each
            value in the observation.
        actions: For each action, its `verb`, and the `kind` and `row` of the entity that it names.
            Those two are None if it names none.
        relations: The fixed links between entities, by name, such as the cards that pay for each
            Labor (a quest in Twelve Labors). Each has a `source` kind, a `target` kind, and a
            float32 `matrix` of zeros and ones with the shape (sources, targets).
        setup: The game with its player count and options.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        layout = setup.game.layout
        opponents = [f"opponent_{number}" for number in range(1, setup.players)]
        self.names: dict[str, tuple[str, ...]] = {
            CARD: setup.game.kind_names,
            **{kind: declared.names for kind, declared in layout.entities.items()},
            SEAT: ("observer", *opponents),
        }
        self.columns: dict[str, tuple[str, ...]] = {}
        self.positions: dict[str, Array] = {}
        for kind, indices_by_column in self._tables().items():
            self.columns[kind] = tuple(indices_by_column)
            self.positions[kind] = np.stack(list(indices_by_column.values()), axis=-1)
        self.actions = tuple(self._parse_action(name) for name in setup.game.action_names)
        self.relations = {
            name: self._checked_relation(name, relation)
            for name, relation in layout.relations.items()
        }

    def split(self, observations: Any) -> dict[str, Any]:
        """Rearrange observations into tables.

        Args:
            observations: A NumPy array or a torch tensor of shape (..., observation length), of
                floats or bytes.

        Returns:
            For each kind of entity, an array of shape (..., rows, columns). The key "table" has the
            remaining values, as (..., columns). All keep the type and device of `observations`.

        Raises:
            TwelveError: If the last dimension is not the length of this setup's observations.

        Example:
            >>> entities = twelve.entities("labors", players=3)
            >>> step = twelve.batch("labors", size=8, players=3).reset()
            >>> entities.split(step.observation)["card"].shape
            (8, 15, 9)
        """
        shape = tuple(getattr(observations, "shape", ()))
        if shape[-1:] != (self.setup.observation_size,):
            received = f"the shape {shape}" if shape else f"a {type(observations).__name__}"
            raise TwelveError(
                f"split takes an array or tensor of observations, whose length in {self.setup} is "
                f"{self.setup.observation_size}, not {received}"
            )
        return {kind: observations[..., positions] for kind, positions in self.positions.items()}

    def _tables(self) -> dict[str, dict[str, Array]]:
        """Return, for each table and each of its columns, the values' indices in an observation."""
        layout = self.setup.game.layout
        slices = layout.slices(self.setup.players)
        tables: dict[str, dict[str, Array]] = defaultdict(dict)
        for name, part in layout.parts(self.setup.players).items():
            indices = np.arange(self.setup.observation_size)[slices[name]]
            kind = self._kind_of(part)
            if kind is None:
                column_names = self._column_names(name, len(indices))
                tables[TABLE].update(zip(column_names, indices, strict=True))
            else:
                tables[kind][name] = indices
        tables[SEAT].update(self._take_seat_columns(tables[TABLE]))
        return {kind: tables[kind] for kind in (*self.names, TABLE)}

    def _kind_of(self, part: Part) -> str | None:
        """If a part has one value for each entity of some kind, return that kind, or else None."""
        if part.shape == ("kinds",):
            return CARD
        if part.shape and part.shape[0] in self.names:
            return str(part.shape[0])
        return None

    def _column_names(self, part_name: str, length: int) -> list[str]:
        """Return a name for each value of a part that belongs to no entity."""
        if part_name == "phase":
            return [f"phase:{phase.name.lower()}" for phase in self.setup.game.phases]
        if length == 1:
            return [part_name]
        return [f"{part_name}:{index}" for index in range(length)]

    def _take_seat_columns(self, unassigned: dict[str, Array]) -> dict[str, Array]:
        """Remove the values that every seat has from `unassigned`, and return them as columns."""
        names = [
            name.removeprefix(_FIRST_OPPONENT)
            for name in unassigned
            if name.startswith(_FIRST_OPPONENT)
        ]
        columns = {}
        for name in names:
            observer_name = _OBSERVER_PART_NAMES.get(name, name)
            if observer_name not in unassigned:
                raise TwelveError(
                    f"the observation has each opponent's {name} but not the observer's; add that "
                    "part to the game's Sight"
                )
            indices = [unassigned.pop(observer_name)]
            for opponent in self.names[SEAT][1:]:
                indices.append(unassigned.pop(f"{opponent}.{name}"))
            columns[name] = np.array(indices)
        return columns

    def _parse_action(self, name: str) -> Action:
        """Find the entity that an action such as "kill:ivan" names."""
        verb, _, subject = name.partition(":")
        matches = []
        for kind, row_names in self.names.items():
            # The action "opponent:2" names the seat "opponent_2".
            row_name = f"{verb}_{subject}" if kind == SEAT else subject
            if row_name in row_names:
                matches.append(Action(verb, kind, row_names.index(row_name)))
        if len(matches) > 1:
            raise TwelveError(
                f"the action {name} names a {matches[0].kind} and a {matches[1].kind}; give "
                "entities of different kinds different names"
            )
        return matches[0] if matches else Action(verb, None, None)

    def _checked_relation(self, name: str, relation: Relation) -> Relation:
        """Check the shape of a relation's matrix, and convert it to float32."""
        sources = self.names.get(relation.source, ())
        targets = self.names.get(relation.target, ())
        if relation.matrix.shape != (len(sources), len(targets)):
            raise TwelveError(
                f"the relation {name} needs a row for each {relation.source} and a column for each "
                f"{relation.target}, not the shape {relation.matrix.shape}"
            )
        return relation._replace(matrix=relation.matrix.astype(np.float32))
