"""What the learners `ppo` and `selfplay` share: networks, schedules and an optimizer's state."""

import re
import sys
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import torch

from twelve.agents.neural.network import Architecture, Kind
from twelve.agents.neural.own import OwnNetwork, to_array
from twelve.agents.neural.policy import NeuralAgent, Policy
from twelve.agents.neural.storage import Arrays
from twelve.agents.search.lookahead import network_in
from twelve.support.errors import TwelveError
from twelve.support.machine import memory_limit
from twelve.training.config.loading import own_classes
from twelve.training.config.schema import TrainConfig
from twelve.training.learner import Diverged, Learner
from twelve.training.models.policy import BuiltInNetwork, Network


def network_for(config: TrainConfig) -> Network:
    network = config.network
    if network.is_own:
        kind = own_classes(config)[network.kind]
        return OwnNetwork(network.kind, kind, network.arguments, config.setup)
    return BuiltInNetwork(Architecture(cast(Kind, network.kind), network.width), config.setup)


def check_memory(config: TrainConfig, bytes_a_step: int) -> None:
    """The system would grant the arrays, and kill the process without a word as they filled."""
    needed = config.ppo.num_envs * config.ppo.n_steps * bytes_a_step
    if needed > (limit := memory_limit()):
        raise TwelveError(
            f"a rollout needs {needed / 1e9:.1f} GB of memory, and there are {limit / 1e9:.1f} GB; "
            "lower ppo.num_envs or ppo.n_steps"
        )


@contextmanager
def with_remedies() -> Iterator[None]:
    try:
        yield
    except Diverged as error:
        raise Diverged(
            f"{error}. Start anew with a lower ppo.learning_rate, or lower weights of rewards and "
            "losses"
        ) from error
    except RuntimeError as error:
        if not re.search("(allocate|not enough|out of) memory", str(error)):
            raise
        raise MemoryError("lower ppo.batch_size, ppo.num_envs or network.width") from error


def in_section(section: str, arrays: Arrays) -> Arrays:
    return {f"{section}/{name}": array for name, array in arrays.items()}


def section_of(section: str, state: Arrays) -> Arrays:
    prefix = f"{section}/"
    return {key.removeprefix(prefix): x for key, x in state.items() if key.startswith(prefix)}


def optimizer_state(optimizer: torch.optim.Optimizer) -> Arrays:
    return {
        f"optimizer/{index}/{name}": to_array(value)
        for index, moments in optimizer.state_dict()["state"].items()
        for name, value in moments.items()
    }


def restore_optimizer(optimizer: torch.optim.Optimizer, state: Arrays) -> None:
    restored = optimizer.state_dict()
    for key, array in section_of("optimizer", state).items():
        index, moment = key.split("/")
        restored["state"].setdefault(int(index), {})[moment] = torch.tensor(array)
    optimizer.load_state_dict(restored)


class PolicyGradientLearner(Learner):
    @abstractmethod
    def agent(self, weights: Arrays) -> NeuralAgent: ...

    def initial_agent(self) -> NeuralAgent | None:
        """The network in `initial_policy`, which must be like this learner's."""
        if self.config.initial_policy is None:
            return None
        start = self.agents[self.config.initial_policy]
        if (initial := network_in(start)) is None:
            what = (
                "has no network for PPO" if isinstance(start, Policy) else "is not a trained agent"
            )
            remedy = "; to imitate it, make it warm_start.teacher" * ("warm_start" in self.keys)
            raise TwelveError(f"initial_policy {start.name!r} {what}{remedy}")
        theirs = initial.network_keys()
        ours = self.agent(self.weights()).network_keys()
        if theirs != ours:
            described = (
                " and ".join(f"network.{key}={value}" for key, value in keys.items())
                for keys in (theirs, ours)
            )
            raise TwelveError(f"initial_policy {initial.name!r} has " + ", not ".join(described))
        if initial is not start:
            notice = f"PPO goes on from the scorer in {start.name!r}, without its lookahead"
            print(notice, file=sys.stderr)
        return initial

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        ppo, shaping, done = config.ppo, config.shaping, min(step / config.steps, 1.0)
        faded = min(done / shaping.fade, 1.0)

        def between(start: float, end: float | None, share: float) -> float:
            return start if end is None else start + (end - start) * share

        return {
            "learning_rate": between(ppo.learning_rate, ppo.final_learning_rate, done),
            "ent_coef": between(ppo.ent_coef, ppo.final_ent_coef, done),
            "shaping": between(shaping.weight, shaping.final_weight, faded),
            "gamma": between(ppo.gamma, shaping.final_gamma, faded),
        }

    def store(self, weights: Arrays, folder: Path, facts: dict[str, Any]) -> None:
        shaping = self.schedules(self.config, facts["steps"])["shaping"]
        super().store(weights, folder, {"shaping": round(shaping, 6), **facts})
