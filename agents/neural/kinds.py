"""The built-in networks, by the name that `network.kind` and policy.json give them.

To add one, subclass `BuiltInNetwork` and list it here.
"""

from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.flat_network import FlatNetwork
from twelve.agents.neural.network import BuiltInNetwork
from twelve.agents.neural.scorer_network import ScorerNetwork

BUILT_IN_NETWORKS: dict[str, type[BuiltInNetwork]] = {
    ScorerNetwork.kind: ScorerNetwork,
    FlatNetwork.kind: FlatNetwork,
    EntityNetwork.kind: EntityNetwork,
}
