"""A user's own network in the place of a built-in one."""

from typing import Any

import numpy as np
from torch import Tensor

from twelve.agents.neural.network import Inputs
from twelve.agents.neural.own import ModuleAgent, OwnNetwork, arrays_of
from twelve.agents.neural.storage import Arrays
from twelve.training.learner import Diverged
from twelve.training.ppo.policy import TwelvePolicy

_OWN = "own/"


class OwnPolicy(TwelvePolicy):
    """`weights` holds only the critic of hidden cards, if there is one."""

    def __init__(self, *spaces_and_schedule: Any, network: OwnNetwork, **others: Any) -> None:
        self.network = network
        super().__init__(*spaces_and_schedule, **others)

    def _build_player(self) -> dict[str, tuple[int, ...]]:
        self.network.check()
        self.module = self.network.build()
        return {}

    def _outputs(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        logits, values = self.network.forward(self.module, inputs)
        for name, numbers in (("logits", logits), ("values", values)):
            if not numbers.isfinite().all():
                raise Diverged(f"network {self.network.name!r} gives NaN or infinite {name}")
        return logits, values

    def check_weights(self) -> None:
        super().check_weights()
        # Sound weights can still lead to NaN, as under a logarithm.
        if not np.isfinite(self.network.answers(self.module)).all():
            raise Diverged(f"network {self.network.name!r} gives NaN or infinity")

    def arrays(self) -> Arrays:
        return super().arrays() | {_OWN + k: v for k, v in self.playing_arrays().items()}

    def load_arrays(self, arrays: Arrays) -> None:
        super().load_arrays({k: v for k, v in arrays.items() if not k.startswith(_OWN)})
        self.load_playing({k[len(_OWN) :]: v for k, v in arrays.items() if k.startswith(_OWN)})

    def playing_arrays(self) -> Arrays:
        return arrays_of(self.module)

    def load_playing(self, weights: Arrays) -> None:
        self.network.load(self.module, weights)

    def agent(self, name: str, weights: Arrays) -> ModuleAgent:
        return self.network.agent(name, weights)
