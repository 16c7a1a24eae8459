"""How the network `entities` is wired for one game and player count.

`twelve.entities` sorts an observation's values by entity, which is a thing in the game: a card, a
brother, a space of the board, a Labor (a task that is paid for with cards) or a seat. The entities
of one kind have the same columns of values. A relation links two kinds, such as the Labors and the
cards that they need. This module turns that declaration into the index arrays that the network
uses.
"""

import functools
from itertools import accumulate, pairwise

import numpy as np

from twelve.envs.entities import SEAT, TABLE, Entities
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup

_NO_ENTITY = 0  # The index of an embedding of zeros.


class Wiring:
    """The kinds of entity by their role in the network, and where their values lie.

    Attributes:
        kinds: Every kind of entity but the seats.
        alike_kinds: The kinds whose entities the rules treat alike, as they do the brothers.
        relations: Every relation, by name.
        messages: The relations between two different kinds. The network passes messages along each,
            as a graph network does.
        embedded_kinds: The kinds whose entities each get an embedding, senders first. These are
            the kinds that are alike or exchange messages. Others would gain nothing from it.
        plain_kinds: The other kinds, whose values go into the trunk as they are.
        secret_kind: The alike kind that seats keep secret, as the brothers. It is empty if none is.
        parts: The positions of values in the observation. `TABLE` has the observer's own values and
            those that belong to no entity, as a vector. `SEAT` has the opponents', as (column,
            opponent). Each kind has its own as (column, entity), and `KIND_pair` those that concern
            both an opponent and an entity, as (column, opponent, entity).
        order: The positions of all parts, flattened, one part after another.
        bounds: Where each part starts and stops in `order`.
        nearness: How near each opponent sits on the observer's left and right, as (opponent, 2).
        action_entities: For each action, the index of the embedding of the entity that it names.
            Index 0 is for no entity. The entities of `embedded_kinds` follow, and then the
            opponents.
        action_groups: For each action, an index that it shares with the actions that differ from
            it only in an opponent or in one of several alike entities.
    """

    def __init__(self, entities: Entities) -> None:
        declared = entities.setup.game.layout.entities
        self.kinds = [kind for kind in entities.names if kind != SEAT]
        self.alike_kinds = [kind for kind in declared if declared[kind].are_alike]
        self.relations = entities.relations
        self.messages = {
            name: relation
            for name, relation in self.relations.items()
            if relation.source != relation.target
        }
        senders = [relation.source for relation in self.messages.values()]
        receivers = [relation.target for relation in self.messages.values()]
        self.embedded_kinds = list(dict.fromkeys([*senders, *receivers, *self.alike_kinds]))
        self.plain_kinds = [kind for kind in self.kinds if kind not in self.embedded_kinds]
        _, secret_names = entities.setup.game.main_secret
        secret_kinds = [kind for kind in self.alike_kinds if declared[kind].names == secret_names]
        self.secret_kind = secret_kinds[0] if secret_kinds else ""

        self.parts = self._parts(entities)
        self.order = np.concatenate([part.ravel() for part in self.parts.values()])
        sizes = [part.size for part in self.parts.values()]
        self.bounds = list(pairwise(accumulate(sizes, initial=0)))

        distances = np.arange(1, entities.setup.players, dtype=np.float32)
        self.nearness = np.stack([1 / distances, 1 / distances[::-1]], axis=1)
        self.action_entities = self._action_entities(entities)
        self.action_groups = self._action_groups(entities)

    def _parts(self, entities: Entities) -> dict[str, Array]:
        positions = entities.positions
        opponent_count = entities.setup.players - 1
        parts: dict[str, Array] = {
            TABLE: np.concatenate([positions[TABLE], positions[SEAT][0]]),
            SEAT: positions[SEAT][1:].T,
        }
        for kind in self.kinds:
            # The columns that concern an opponent come last, one opponent after another.
            common_count = sum(not name.startswith("opponent_") for name in entities.columns[kind])
            parts[kind], pairs = np.split(positions[kind].T, [common_count])
            if len(pairs):
                by_opponent = pairs.reshape(opponent_count, -1, pairs.shape[1])
                parts[f"{kind}_pair"] = by_opponent.swapaxes(0, 1)
        return parts

    def _action_entities(self, entities: Entities) -> Array:
        first_indices = {}
        next_index = _NO_ENTITY + 1
        for kind in self.embedded_kinds:
            first_indices[kind] = next_index
            next_index += len(entities.names[kind])
        first_indices[SEAT] = next_index - 1  # Seat 0 is the observer, who has no embedding.

        indices = []
        for _, named_kind, row in entities.actions:
            if named_kind in first_indices and row is not None:
                indices.append(first_indices[named_kind] + row)
            else:
                indices.append(_NO_ENTITY)
        return np.array(indices)

    def _action_groups(self, entities: Entities) -> Array:
        labels = []
        for name, action in zip(entities.setup.game.action_names, entities.actions, strict=True):
            is_shared = action.kind in self.alike_kinds or action.verb == "opponent"
            labels.append(action.verb if is_shared else name)
        return np.unique(labels, return_inverse=True)[1]

    def entity_count(self, kind: str) -> int:
        """Return the number of entities of a kind."""
        return int(self.parts[kind].shape[1])

    def column_count(self, kind: str) -> int:
        """Return the number of a kind's columns, once those of the opponents have been summed."""
        return len(self.parts[kind]) + len(self.parts.get(f"{kind}_pair", ()))


@functools.cache
def wiring_of(game: str, players: int) -> Wiring:
    """Return the wiring, which no option but the number of players changes."""
    return Wiring(Entities(Setup(game, players=players)))
