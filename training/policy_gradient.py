"""What the two PPO learners, `ppo` and `selfplay`, share: their network, schedules and checks."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twelve.agents.base import Agent
from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.kinds import BUILT_IN_NETWORKS
from twelve.agents.neural.network import Network
from twelve.agents.neural.own import OwnNetwork, neural_agent
from twelve.agents.neural.policy import NeuralAgent, Policy
from twelve.agents.neural.storage import Arrays
from twelve.agents.search.lookahead import neural_agent_in
from twelve.support.errors import TwelveError
from twelve.support.machine import memory_limit
from twelve.training.config.loading import own_classes
from twelve.training.config.schema import TrainConfig
from twelve.training.learner import Diverged, Learner

POLICY_PREFIX = "policy/"  # What the names of the network's weights start with in a checkpoint.


def network_for(config: TrainConfig) -> Network:
    """Return the network that the config's `network` section describes."""
    kind = config.network.kind
    if config.network.is_own:
        return OwnNetwork(kind, own_classes(config)[kind], config.network.arguments)
    if kind == EntityNetwork.kind:
        return EntityNetwork(config.network.width, has_belief_head=bool(config.network.belief))
    return BUILT_IN_NETWORKS[kind](config.network.width)


def check_memory(config: TrainConfig, bytes_per_step: int) -> None:
    """Refuse a rollout that would not fit in memory.

    Otherwise the operating system would grant the arrays, and kill the process without a message
    as they filled.
    """
    needed = config.ppo.num_envs * config.ppo.n_steps * bytes_per_step
    limit = memory_limit()
    if needed > limit:
        raise TwelveError(
            f"a rollout needs {needed / 1e9:.1f} GB of memory, and there are {limit / 1e9:.1f} GB; "
            "lower ppo.num_envs or ppo.n_steps"
        )


@contextmanager
def suggesting_remedies() -> Iterator[None]:
    """Extend an error about divergence or memory with advice on which config keys to lower."""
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


def _linear(start: float, end: float | None, progress: float) -> float:
    """Interpolate from `start` to `end`. Without an end, the value stays at its start."""
    return start if end is None else start + (end - start) * progress


def _in_words(network: Network) -> str:
    return " and ".join(f"network.{key}={value}" for key, value in network.config_keys().items())


class PolicyGradientLearner(Learner):
    """A learner that trains a `Network` with the config's `ppo` and `shaping` sections.

    Attributes:
        setup: The game with the player count and options that the config names.
        network: The network that it trains.
    """

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        self.setup = config.setup
        self.network = network_for(config)

    def agent(self, weights: Arrays) -> NeuralAgent:
        return neural_agent("policy", self.setup, self.network, weights)

    def initial_agent(self) -> NeuralAgent | None:
        """Return the agent whose weights training starts from, if there is an `initial_policy`.

        Raises:
            TwelveError: If that policy has no network, or another one than the config describes.
        """
        if self.config.initial_policy is None:
            return None
        named = self.agents[self.config.initial_policy]
        initial = neural_agent_in(named)
        if initial is None:
            is_trained = isinstance(named, Policy)
            problem = "has no network for PPO" if is_trained else "is not a trained agent"
            if "warm_start" in self.keys:
                problem += "; to imitate it, make it warm_start.teacher"
            raise TwelveError(f"initial_policy {named.name!r} {problem}")
        if initial.network.config_keys() != self.network.config_keys():
            raise TwelveError(
                f"initial_policy {initial.name!r} has {_in_words(initial.network)}, not "
                f"{_in_words(self.network)}"
            )
        if initial is not named:
            notice = f"PPO goes on from the scorer in {named.name!r}, without its lookahead"
            print(notice, file=sys.stderr)
        return initial

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        ppo = config.ppo
        shaping = config.shaping
        progress = min(step / config.steps, 1.0)
        fade_progress = min(progress / shaping.fade, 1.0)
        return {
            "learning_rate": _linear(ppo.learning_rate, ppo.final_learning_rate, progress),
            "ent_coef": _linear(ppo.ent_coef, ppo.final_ent_coef, progress),
            "shaping": _linear(shaping.weight, shaping.final_weight, fade_progress),
            "gamma": _linear(ppo.gamma, shaping.final_gamma, fade_progress),
        }

    def store(self, weights: Arrays, folder: Path, facts: dict[str, Any]) -> None:
        """Store the policy with the current weight of the shaping reward.

        The value head predicts returns that include that reward, so a tree search that uses the
        value needs to know the weight.
        """
        shaping = self.schedules(self.config, facts["steps"])["shaping"]
        super().store(weights, folder, {"shaping": round(shaping, 6), **facts})
