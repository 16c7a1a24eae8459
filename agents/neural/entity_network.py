"""The network `entities`, which knows of a game only what `twelve.entities` declares.

1. Each opponent is a row, and so is each entity of a kind that is alike or related to another.
   The rows of a kind share one layer. Other kinds gain nothing by that, and go in as they are.
2. A row reads what its relations point at, and then sends those entities a message.
3. The rows, pooled, and all other values feed a trunk, which gives the value.
4. A legal action's logit comes from the trunk, its verb, and the row of the entity that it names.

No weight belongs to a seat, so one policy plays at any player count. Tables are kept as (column,
entity, decision) and rows as (entity, decision, unit), which makes each layer one matrix product.
"""

import functools
from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np

from twelve.agents.neural.backend import Backend, Tensor
from twelve.envs.entities import SEAT, TABLE, Entities
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup

_POOLED = 0.25  # times a sum of rows, which keeps it near the size of the other inputs


class _Wiring:
    """What follows from a game's declaration and its number of players."""

    def __init__(self, entities: Entities) -> None:
        declared, opponents = entities.setup.game.layout.entities, entities.setup.players - 1
        self.kinds = [kind for kind in entities.names if kind != SEAT]
        self.alike = [kind for kind in declared if declared[kind].are_alike]
        self.relations = entities.relations
        self.messages = {name: r for name, r in self.relations.items() if r.source != r.target}
        senders = [relation.source for relation in self.messages.values()]
        receivers = [relation.target for relation in self.messages.values()]
        self.row_kinds = list(dict.fromkeys([*senders, *receivers, *self.alike]))
        self.plain_kinds = [kind for kind in self.kinds if kind not in self.row_kinds]

        positions = entities.positions
        self.parts: dict[str, Array] = {  # where their values lie in the observation
            TABLE: np.concatenate([positions[TABLE], positions[SEAT][0]]),
            SEAT: positions[SEAT][1:].T,
        }
        for kind in self.kinds:
            own = sum(not name.startswith("opponent_") for name in entities.columns[kind])
            self.parts[kind], theirs = np.split(positions[kind].T, [own])
            if len(theirs):  # as (column, opponent, entity)
                by_opponent = theirs.reshape(opponents, -1, theirs.shape[1])
                self.parts[f"{kind}_pair"] = by_opponent.swapaxes(0, 1)
        self.order = np.concatenate([part.ravel() for part in self.parts.values()])
        sizes = [part.size for part in self.parts.values()]
        self.bounds = list(pairwise(accumulate(sizes, initial=0)))
        places = np.arange(1, opponents + 1, dtype=np.float32)
        self.nearness = np.stack([1 / places, 1 / places[::-1]], axis=1)  # on the left and right

        # Row 0 is empty, for the actions that name no entity with a row. The observer has none.
        sizes = [len(entities.names[kind]) for kind in self.row_kinds]
        firsts = dict(zip([*self.row_kinds, SEAT], accumulate(sizes, initial=1), strict=True))
        firsts[SEAT] -= 1
        self.action_rows = np.array(
            [
                firsts[kind] + (row or 0) if kind in firsts else 0
                for _, kind, row in entities.actions
            ]
        )
        # Actions that differ only in an opponent, or in an entity among its like, are one group.
        groups = [
            action.verb if action.kind in self.alike or action.verb == "opponent" else name
            for name, action in zip(entities.setup.game.action_names, entities.actions, strict=True)
        ]
        self.groups = np.unique(groups, return_inverse=True)[1]

    def column_count(self, kind: str) -> int:
        """With the opponents' columns added up."""
        return len(self.parts[kind]) + len(self.parts.get(f"{kind}_pair", ()))


@functools.cache
def _wiring(game: str, players: int) -> _Wiring:
    return _Wiring(Entities(Setup(game, players=players)))


def shapes(setup: Setup, width: int) -> dict[str, tuple[int, ...]]:
    wiring, half, units = _wiring(setup.game.name, setup.players), width // 2, width // 4
    parts, pair_units = wiring.parts, max(units // 3, 1)
    plain = sum(wiring.column_count(kind) * parts[kind].shape[1] for kind in wiring.plain_kinds)
    pools = 1 + len(wiring.row_kinds) + 2 * len(wiring.alike)
    layers = {
        SEAT: (len(parts[SEAT]), units),
        "input": (len(parts[TABLE]) + plain, width),
        "trunk": (width, width),
        "value": (width, 1),
        "context": (width, half),
        "hidden": (half, units),
        "logit": (units, 1),
    }
    others = {
        "nearness": (2, units),
        "pools": (pools * units, width),
        "action": (units, half),
        "group": (wiring.groups.max() + 1, half),
    }
    others |= {f"{name}_message": (units, units) for name in wiring.messages}
    for kind in wiring.row_kinds:
        read = [kind, *(r.target for r in wiring.relations.values() if r.source == kind)]
        others[kind] = (sum(map(wiring.column_count, read)), units)
        is_alike = kind in wiring.alike
        others[f"{kind}_embedding"] = (1 if is_alike else parts[kind].shape[1], units)
        if is_alike:
            others[f"{kind}_gate"] = (wiring.column_count(kind), units)
        if is_alike and f"{kind}_pair" in parts:
            layers[f"{kind}_pair_seat"] = (len(parts[SEAT]), pair_units)
            others[f"{kind}_pair"] = (len(parts[f"{kind}_pair"]), pair_units)
            others[f"{kind}_pair_own"] = (len(parts[kind]), pair_units)
            others[f"{kind}_pair_message"] = others[f"{kind}_seat_message"] = (pair_units, units)
    return {**layers, **others, **{f"{name}_bias": shape[1:] for name, shape in layers.items()}}


def forward(
    setup: Setup,
    weights: Mapping[str, Tensor],
    observations: Tensor,
    rows: Tensor,
    actions: Tensor,
    backend: Backend,
) -> tuple[Tensor, Tensor]:
    """A logit for each of `actions`, whose decisions are `rows`, and a value for each decision."""
    wiring, count = _wiring(setup.game.name, setup.players), len(observations)
    affine, relu, take, join, largest, *_ = backend

    def constant(array: Array) -> Tensor:
        return backend.constant(array, observations)

    def layer(name: str, values: Tensor) -> Tensor:
        return affine(weights[f"{name}_bias"], values, weights[name])

    def product(name: str, table: Tensor) -> Tensor:
        """From a table to rows."""
        return (table.reshape(len(table), -1).T @ weights[name]).reshape(*table.shape[1:], -1)

    def along(matrix: Array, values: Tensor) -> Tensor:
        """Sums over a relation, for values whose first axis is the entity."""
        sums = constant(matrix) @ values.reshape(len(values), -1)
        return sums.reshape(len(matrix), *values.shape[1:])

    # The root brings one card or one attack near 1, and keeps a long game's counts small.
    values = take(backend.transposed(observations), constant(wiring.order)) ** 0.5
    parts = {
        name: values[start:stop].reshape(*part.shape, count)
        for (name, part), (start, stop) in zip(wiring.parts.items(), wiring.bounds, strict=True)
    }
    tables = {
        kind: join([parts[kind], pairs.sum(1)], 0) if pairs is not None else parts[kind]
        for kind, pairs in ((kind, parts.get(f"{kind}_pair")) for kind in wiring.kinds)
    }
    seats = product(SEAT, parts[SEAT]) + weights["seat_bias"]
    seats += (constant(wiring.nearness) @ weights["nearness"])[:, None]
    hidden: dict[str, Tensor] = {}
    pools = []
    for kind in wiring.row_kinds:
        read = [  # for each column, how many of a row's targets have any
            along(matrix, backend.sign(tables[target].swapaxes(0, 1))).swapaxes(0, 1)
            for source, target, matrix in wiring.relations.values()
            if source == kind
        ]
        sums = product(kind, join([tables[kind], *read], 0) if read else tables[kind])
        sums = sums + weights[f"{kind}_embedding"][:, None]
        for name, (source, target, matrix) in wiring.messages.items():
            if target == kind and source in hidden:
                sums += along(matrix.T, hidden[source] @ weights[f"{name}_message"])
        if (pair := f"{kind}_pair") in weights:  # what each opponent has to do with each entity
            pairs = product(pair, parts[pair]) + product(f"{pair}_own", parts[kind])
            pairs += (product(f"{pair}_seat", parts[SEAT]) + weights[f"{pair}_seat_bias"])[:, None]
            pairs = relu(pairs)
            sums += pairs.sum(0) @ weights[f"{pair}_message"]
            seats += pairs.sum(1) @ weights[f"{kind}_seat_message"]
        hidden[kind] = found = relu(sums)
        pools.append(found.sum(0) * _POOLED)
        if kind in wiring.alike:  # such entities stand out only by their values, as a target does
            gates = product(f"{kind}_gate", tables[kind])
            pools += [largest(found), (found * gates).sum(0) * _POOLED]
    seats = relu(seats)
    plain = join([parts[TABLE], *(tables[k].reshape(-1, count) for k in wiring.plain_kinds)], 0)
    trunk = affine(layer("input", plain.T), join([*pools, seats.mean(0)], 1), weights["pools"])
    trunk = relu(layer("trunk", relu(trunk)))

    every_row = join([seats[:1] * 0, *hidden.values(), seats], 0).reshape(-1, seats.shape[-1])
    named = take(every_row, take(constant(wiring.action_rows), actions) * count + rows)
    verbs = take(weights["group"], take(constant(wiring.groups), actions))
    scored = relu(affine(take(layer("context", trunk), rows) + verbs, named, weights["action"]))
    return layer("logit", relu(layer("hidden", scored)))[:, 0], layer("value", trunk)[:, 0]
