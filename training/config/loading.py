"""Loading the agents and classes that a config names."""

import copy
import operator
from collections.abc import Mapping
from typing import Any, Self

from twelve.agents.base import Agent
from twelve.agents.identity import identity_in_parts
from twelve.agents.specs.loading import agent_for
from twelve.agents.specs.names import is_latest_champion, is_placeholder
from twelve.agents.specs.parcels import parcel_of
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.playing_again import short_match
from twelve.support.errors import TwelveError
from twelve.support.user_code import imported_class, is_class_name
from twelve.training.config.schema import TrainConfig


def _source(config: TrainConfig, name: str) -> Any:
    if name not in config.objects and is_placeholder(name):
        raise TwelveError(f"agent {name} was a Python object; give it to load_config again")
    return config.objects.get(name, name)


def named_agent(config: TrainConfig, name: str) -> Agent:
    """Return the agent that has this name in the config."""
    return agent_for(_source(config, name), config.setup)


def own_classes(config: TrainConfig) -> dict[str, type]:
    """Return the learner's and the network's class by name, where they are the user's."""
    roles = {config.learner: "learner", config.network.kind: "network"}
    return {
        name: config.objects.get(name) or imported_class(name, role)
        for name, role in roles.items()
        if is_class_name(name)
    }


class LoadedConfig:
    """A config with everything that it names, as that was at one moment. It can go to a worker.

    Args:
        config: The config.
        stored_identities: Those in a run that is resumed. `champion` then stays the champion that
            the run began with.

    Attributes:
        config: The config, whose objects are now its classes.
        specs: Each agent, by its name in the config.
        identities: The identity of each agent and class, from before any of them played.
    """

    def __init__(
        self, config: TrainConfig, stored_identities: Mapping[str, str] | None = None
    ) -> None:
        names = config.agent_names()
        champions = None
        if stored_identities is not None:
            champions = {n: stored_identities.get(n) for n in names if is_latest_champion(n)}
        classes = own_classes(config)
        self.config = config.with_objects(classes)
        self.specs = {n: AgentSpec(_source(config, n), config.setup, champions) for n in names}
        self.identities = {name: spec.identity for name, spec in self.specs.items()}
        self.identities |= {name: identity_in_parts(kind) for name, kind in classes.items()}
        self._short_matches: dict[str, str] = {}  # The seeds of one config share this dict.
        self._gives_copies = False

    def for_seed(self, seed: int) -> Self:
        """Return the same for one of several seeds, which meets fresh copies of the agents."""
        loaded = copy.copy(self)
        loaded.config = self.config.changed(seed=seed)
        loaded._gives_copies = True
        return loaded

    def agents(self) -> dict[str, Agent]:
        """Return the agents that a learner plays with."""
        specs = self.specs.items()
        return {name: spec.copy() if self._gives_copies else spec.agent for name, spec in specs}

    def short_matches(self) -> Mapping[str, str]:
        """Return a short match of each of the user's agents. It is played only once."""
        for name, spec in self.specs.items():
            if spec.is_checked and name not in self._short_matches:
                self._short_matches[name] = short_match(spec)
        return self._short_matches

    @property
    def can_be_sent(self) -> bool:
        """Whether a worker can get all of its agents."""
        return all(spec.can_be_sent for spec in self.specs.values())

    def __copy__(self) -> Self:
        loaded = object.__new__(type(self))
        vars(loaded).update(vars(self))
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        classes = {name: _SentClass(kind) for name, kind in self.config.objects.items()}
        return vars(self) | {"config": self.config.with_objects(classes)}


class _SentClass:
    """Unpickles as a user's class, just as it is in this process."""

    def __init__(self, kind: type) -> None:
        self._parcel = parcel_of(kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.call, (self._parcel,)
