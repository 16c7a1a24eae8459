"""The network `entities`, which knows of a game only what `twelve.entities` declares.

An entity is a card, brother, space, Labor (a task that is paid for with cards) or seat. A relation
links two kinds of entity, such as each Labor to the cards that it needs. A kind is alike if the
rules treat all its entities the same. `entity_wiring.py` says which kinds play which role here.

1. Each opponent gets an embedding, and so does each entity of a kind that is alike or is related
   to another. The entities of one kind share a layer.
2. An entity reads the entities that its relations point at, and then sends them a message.
3. The pooled embeddings and all other values feed a trunk, which gives the value.
4. A legal action's logit comes from the trunk, the action's group, and the entity that it names.
5. In Brothers, an optional belief head guesses which brothers each opponent secretly backs.

No weight belongs to a seat, so one policy plays at any player count. Inputs are kept as (column,
entity, decision) and embeddings as (entity, decision, unit), so each layer is one matrix product.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from twelve.agents.neural.backend import Backend, Tensor
from twelve.agents.neural.entity_wiring import Wiring, wiring_of
from twelve.agents.neural.inputs import ObservationInputs
from twelve.agents.neural.network import BuiltInNetwork, Outputs, bias_shapes
from twelve.agents.neural.storage import Shapes
from twelve.envs.entities import SEAT, TABLE
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

if TYPE_CHECKING:
    from torch import nn

_POOL_SCALE = 0.25  # Keeps a sum of embeddings near the size of the trunk's other inputs.


@dataclass(frozen=True)
class EntityNetwork(BuiltInNetwork):
    """Its trunk has `width` units, and each embedding a quarter as many.

    Attributes:
        has_belief_head: Whether it also outputs beliefs, which an auxiliary loss trains.
    """

    kind = "entities"

    has_belief_head: bool = False

    @property
    def has_auxiliary_loss(self) -> bool:
        return self.has_belief_head

    def config_keys(self) -> dict[str, Any]:
        return super().config_keys() | ({"belief": True} if self.has_belief_head else {})

    def validate(self, setup: Setup) -> None:
        if self.has_belief_head and not wiring_of(setup.game.name, setup.players).secret_kind:
            raise TwelveError("network.belief is for the Favorites in Brothers; leave it out")

    def shapes(self, setup: Setup) -> Shapes:
        wiring = wiring_of(setup.game.name, setup.players)
        half = self.width // 2
        units = self.width // 4
        pair_units = max(units // 3, 1)
        seat_columns = len(wiring.parts[SEAT])
        plain_size = len(wiring.parts[TABLE])
        for kind in wiring.plain_kinds:
            plain_size += wiring.column_count(kind) * wiring.entity_count(kind)
        # The opponents and each embedded kind have one pool, and an alike kind has two more.
        pool_count = 1 + len(wiring.embedded_kinds) + 2 * len(wiring.alike_kinds)

        layers: Shapes = {
            SEAT: (seat_columns, units),
            "input": (plain_size, self.width),
            "trunk": (self.width, self.width),
            "value": (self.width, 1),
            "context": (self.width, half),
            "hidden": (half, units),
            "logit": (units, 1),
        }
        without_bias: Shapes = {
            "nearness": (2, units),
            "pools": (pool_count * units, self.width),
            "action": (units, half),
            "group": (wiring.action_groups.max() + 1, half),
        }
        for name in wiring.messages:
            without_bias[f"{name}_message"] = (units, units)
        for kind in wiring.embedded_kinds:
            column_count = wiring.column_count(kind)
            for relation in wiring.relations.values():
                if relation.source == kind:
                    column_count += wiring.column_count(relation.target)
            without_bias[kind] = (column_count, units)
            if kind not in wiring.alike_kinds:
                without_bias[f"{kind}_embedding"] = (wiring.entity_count(kind), units)
                continue
            without_bias[f"{kind}_embedding"] = (1, units)
            without_bias[f"{kind}_gate"] = (wiring.column_count(kind), units)
            if f"{kind}_pair" in wiring.parts:
                layers[f"{kind}_pair_seat"] = (seat_columns, pair_units)
                without_bias[f"{kind}_pair"] = (len(wiring.parts[f"{kind}_pair"]), pair_units)
                without_bias[f"{kind}_pair_own"] = (len(wiring.parts[kind]), pair_units)
                without_bias[f"{kind}_pair_message"] = (pair_units, units)
                without_bias[f"{kind}_seat_message"] = (pair_units, units)
        if self.has_belief_head:
            layers["guess_seat"] = (units, pair_units)
            layers["guess_logit"] = (pair_units, 1)
            without_bias["guess_entity"] = (units, pair_units)
            without_bias["guess_pair"] = (pair_units, pair_units)
        return layers | without_bias | bias_shapes(layers)

    def compute(
        self,
        setup: Setup,
        weights: Mapping[str, Tensor],
        inputs: ObservationInputs,
        backend: Backend,
    ) -> Outputs:
        wiring = wiring_of(setup.game.name, setup.players)
        forward_pass = _ForwardPass(wiring, weights, inputs.observations, backend)
        embeddings = forward_pass.embeddings()
        trunk = forward_pass.trunk(embeddings)
        values = backend.linear(weights, "value", trunk)[:, 0]
        if not len(inputs.actions):  # Inputs without legal actions ask only for the values.
            return Outputs(logits=values[:0], values=values)
        logits = forward_pass.logits(trunk, embeddings, inputs.rows, inputs.actions)
        if not self.has_belief_head:
            return Outputs(logits, values)
        belief_logits = forward_pass.belief_logits(embeddings)
        auxiliary = {"belief_logits": belief_logits, "beliefs": backend.sigmoid(belief_logits)}
        return Outputs(logits, values, auxiliary)

    def values(
        self, setup: Setup, weights: Mapping[str, Tensor], observations: Tensor, backend: Backend
    ) -> Tensor:
        """Compute only the values, which need none of the weights that give the logits."""
        wiring = wiring_of(setup.game.name, setup.players)
        forward_pass = _ForwardPass(wiring, weights, observations, backend)
        trunk = forward_pass.trunk(forward_pass.embeddings())
        return backend.linear(weights, "value", trunk)[:, 0]

    def auxiliary_loss(
        self,
        setup: Setup,
        module: "nn.Module",
        outputs: Mapping[str, Any],
        hidden: Mapping[str, Tensor],
    ) -> Tensor:
        from torch.nn.functional import binary_cross_entropy_with_logits

        label, _ = setup.game.main_secret
        is_held = hidden[label].clamp(max=1)
        return binary_cross_entropy_with_logits(outputs["belief_logits"], is_held)


class _ForwardPass:
    """The steps of the network for one batch of observations."""

    def __init__(
        self, wiring: Wiring, weights: Mapping[str, Tensor], observations: Tensor, backend: Backend
    ) -> None:
        self._wiring = wiring
        self._weights = weights
        self._observations = observations
        self._backend = backend
        self._batch_size = len(observations)
        self._parts = self._split_observations()
        self._columns = {kind: self._columns_of(kind) for kind in wiring.kinds}
        self._pools: list[Tensor] = []  # `embeddings` fills this for `trunk`.
        self._pairs: dict[str, Tensor] = {}  # And this for `belief_logits`.

    def _split_observations(self) -> dict[str, Tensor]:
        """Return the values of each of the wiring's `parts`, with the decision as the last axis."""
        wiring = self._wiring
        by_position = self._backend.transposed(self._observations)
        # The square root brings one card or one attack near 1, and keeps large counts small.
        ordered = self._backend.take(by_position, self._constant(wiring.order)) ** 0.5
        parts = {}
        for (name, part), (start, stop) in zip(wiring.parts.items(), wiring.bounds, strict=True):
            parts[name] = ordered[start:stop].reshape(*part.shape, self._batch_size)
        return parts

    def _columns_of(self, kind: str) -> Tensor:
        """Return a kind's columns, with those that concern an opponent summed over opponents."""
        pairs = self._parts.get(f"{kind}_pair")
        if pairs is None:
            return self._parts[kind]
        return self._backend.concatenate([self._parts[kind], pairs.sum(1)], 0)

    def embeddings(self) -> dict[str, Tensor]:
        """Return the embeddings of each embedded kind, and last those of the opponents."""
        weights = self._weights
        seats = self._project(SEAT, self._parts[SEAT]) + weights["seat_bias"]
        seats += (self._constant(self._wiring.nearness) @ weights["nearness"])[:, None]
        embeddings: dict[str, Tensor] = {}
        for kind in self._wiring.embedded_kinds:
            sums = self._project(kind, self._with_related_columns(kind))
            sums = sums + weights[f"{kind}_embedding"][:, None]
            for name, (source, target, matrix) in self._wiring.messages.items():
                if target == kind and source in embeddings:
                    messages = embeddings[source] @ weights[f"{name}_message"]
                    sums += self._sum_along(matrix.T, messages)
            if f"{kind}_pair" in weights:
                pairs = self._pair_embeddings(kind)
                self._pairs[kind] = pairs
                sums += pairs.sum(0) @ weights[f"{kind}_pair_message"]
                seats += pairs.sum(1) @ weights[f"{kind}_seat_message"]
            embeddings[kind] = self._backend.relu(sums)
            self._pools += self._pooled(kind, embeddings[kind])
        embeddings[SEAT] = self._backend.relu(seats)
        return embeddings

    def _with_related_columns(self, kind: str) -> Tensor:
        """Return a kind's columns, and more for each relation that starts at it.

        For each column of the related kind, those count the related entities that are not 0 there.
        """
        counts = []
        for source, target, matrix in self._wiring.relations.values():
            if source == kind:
                is_nonzero = self._backend.sign(self._columns[target].swapaxes(0, 1))
                counts.append(self._sum_along(matrix, is_nonzero).swapaxes(0, 1))
        if not counts:
            return self._columns[kind]
        return self._backend.concatenate([self._columns[kind], *counts], 0)

    def _pair_embeddings(self, kind: str) -> Tensor:
        """Embed what concerns both an opponent and an entity, such as its attacks on a brother.

        The shape is (opponent, entity, decision, unit).
        """
        name = f"{kind}_pair"
        pairs = self._project(name, self._parts[name])
        pairs = pairs + self._project(f"{name}_own", self._parts[kind])
        seats = self._project(f"{name}_seat", self._parts[SEAT])
        pairs += (seats + self._weights[f"{name}_seat_bias"])[:, None]
        return self._backend.relu(pairs)

    def _pooled(self, kind: str, embeddings: Tensor) -> list[Tensor]:
        """Return summaries of a kind's embeddings, each of shape (decision, unit)."""
        pools = [embeddings.sum(0) * _POOL_SCALE]
        # Alike entities differ only in what is observed of them, such as which brother is under
        # attack. A plain sum would drown that one, so they also get a maximum and a gated sum.
        if kind in self._wiring.alike_kinds:
            gates = self._project(f"{kind}_gate", self._columns[kind])
            pools.append(self._backend.max(embeddings))
            pools.append((embeddings * gates).sum(0) * _POOL_SCALE)
        return pools

    def trunk(self, embeddings: Mapping[str, Tensor]) -> Tensor:
        """Return the trunk's output, of shape (decision, width)."""
        backend = self._backend
        plain = [self._parts[TABLE]]
        for kind in self._wiring.plain_kinds:
            plain.append(self._columns[kind].reshape(-1, self._batch_size))
        hidden = backend.linear(self._weights, "input", backend.concatenate(plain, 0).T)
        pools = backend.concatenate([*self._pools, embeddings[SEAT].mean(0)], 1)
        hidden = backend.relu(backend.affine(hidden, pools, self._weights["pools"]))
        return backend.relu(backend.linear(self._weights, "trunk", hidden))

    def logits(
        self, trunk: Tensor, embeddings: Mapping[str, Tensor], rows: Tensor, actions: Tensor
    ) -> Tensor:
        """Return a logit for each of the legal `actions`, whose decisions are `rows`."""
        backend = self._backend
        weights = self._weights
        empty = embeddings[SEAT][:1] * 0  # For the actions that name no embedded entity.
        stacked = backend.concatenate([empty, *embeddings.values()], 0)
        stacked = stacked.reshape(-1, empty.shape[-1])  # A row for each entity and decision.
        entities = backend.take(self._constant(self._wiring.action_entities), actions)
        entity_embeddings = backend.take(stacked, entities * self._batch_size + rows)

        groups = backend.take(self._constant(self._wiring.action_groups), actions)
        group_embeddings = backend.take(weights["group"], groups)
        bias = backend.take(backend.linear(weights, "context", trunk), rows) + group_embeddings
        head = backend.relu(backend.affine(bias, entity_embeddings, weights["action"]))
        head = backend.relu(backend.linear(weights, "hidden", head))
        return backend.linear(weights, "logit", head)[:, 0]

    def belief_logits(self, embeddings: Mapping[str, Tensor]) -> Tensor:
        """Return the log odds that an opponent holds a secret, as (decision, opponent, secret)."""
        weights = self._weights
        kind = self._wiring.secret_kind
        seats = embeddings[SEAT] @ weights["guess_seat"] + weights["guess_seat_bias"]
        hidden = self._pairs[kind] @ weights["guess_pair"] + seats[:, None]
        hidden = self._backend.relu(hidden + embeddings[kind] @ weights["guess_entity"])
        logits = hidden @ weights["guess_logit"][:, 0] + weights["guess_logit_bias"]
        return logits.swapaxes(1, 2).swapaxes(0, 1)

    def _constant(self, array: Array) -> Tensor:
        return self._backend.constant(array, self._observations)

    def _project(self, name: str, columns: Tensor) -> Tensor:
        """Multiply by the weight `name`, from (column, ..., decision) to (..., decision, unit)."""
        product = columns.reshape(len(columns), -1).T @ self._weights[name]
        return product.reshape(*columns.shape[1:], -1)

    def _sum_along(self, matrix: Array, by_entity: Tensor) -> Tensor:
        """For each row of a relation's matrix, sum `by_entity` over the entities that it marks."""
        sums = self._constant(matrix) @ by_entity.reshape(len(by_entity), -1)
        return sums.reshape(len(matrix), *by_entity.shape[1:])
