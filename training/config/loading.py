"""Loading the agents and classes that a config names.

A run records the identity of each, which is a digest of its code, options and weights. When the
run is resumed, that shows whether any of them has changed.
"""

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


def _object_or_name(config: TrainConfig, name: str) -> Any:
    """Return the Python object that was given for this name, or else the name itself."""
    if name not in config.objects and is_placeholder(name):
        raise TwelveError(f"agent {name} was a Python object; give it to load_config again")
    return config.objects.get(name, name)


def named_agent(config: TrainConfig, name: str) -> Agent:
    """Return the agent that has this name in the config."""
    return agent_for(_object_or_name(config, name), config.setup)


def own_classes(config: TrainConfig) -> dict[str, type]:
    """Return the learner's and the network's class by name, where they are the user's."""
    roles = {config.learner: "learner", config.network.kind: "network"}
    return {
        name: config.objects.get(name) or imported_class(name, role)
        for name, role in roles.items()
        if is_class_name(name)
    }


class LoadedConfig:
    """A config with all of its agents and classes loaded. It can be pickled for a worker.

    They are loaded once, so a file that is edited later changes no run that uses this object.

    Args:
        config: The config whose names are to be loaded.
        stored_identities: The identities in a run that is resumed. The name `champion` normally
            means the package's strongest trained agent. In a resumed run it means the version that
            the run began with, even if a newer one has been released.

    Attributes:
        config: A copy of the config whose `objects`, the Python objects behind its names, are only
            the user's classes. The agents are in `specs`.
        specs: Each agent with its identity, by its name in the config.
        identities: The identity of each agent and class, from before any of them played.
    """

    def __init__(
        self, config: TrainConfig, stored_identities: Mapping[str, str] | None = None
    ) -> None:
        names = config.agent_names()
        champions = None
        if stored_identities is not None:
            champions = {
                name: stored_identities.get(name) for name in names if is_latest_champion(name)
            }
        classes = own_classes(config)
        self.config = config.with_objects(classes)
        self.specs = {
            name: AgentSpec(_object_or_name(config, name), config.setup, champions)
            for name in names
        }
        self.identities = {name: spec.identity for name, spec in self.specs.items()}
        for name, user_class in classes.items():
            self.identities[name] = identity_in_parts(user_class)
        self._short_matches: dict[str, str] = {}  # The seeds of one config share this dict.
        self._gives_copies = False

    def for_seed(self, seed: int) -> Self:
        """Return a copy for one of several seeds. Its run plays with fresh copies of the agents."""
        loaded = copy.copy(self)
        loaded.config = self.config.changed(seed=seed)
        loaded._gives_copies = True
        return loaded

    def agents(self) -> dict[str, Agent]:
        """Return the agents for a learner, by their names in the config."""
        if self._gives_copies:
            return {name: spec.copy() for name, spec in self.specs.items()}
        return {name: spec.agent for name, spec in self.specs.items()}

    def short_matches(self) -> Mapping[str, str]:
        """Return a digest of a few games by each of the user's agents, played at the first call.

        An agent's play can change while its identity does not, so a resumed run compares these too.
        """
        for name, spec in self.specs.items():
            if spec.is_checked and name not in self._short_matches:
                self._short_matches[name] = short_match(spec)
        return self._short_matches

    @property
    def can_be_sent(self) -> bool:
        """Whether all of its agents can be sent to a worker process."""
        return all(spec.can_be_sent for spec in self.specs.values())

    def __copy__(self) -> Self:
        """Make a plain shallow copy. The default one would go through `__getstate__`."""
        loaded = object.__new__(type(self))
        vars(loaded).update(vars(self))
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        classes = {name: _SentClass(user_class) for name, user_class in self.config.objects.items()}
        return vars(self) | {"config": self.config.with_objects(classes)}


class _SentClass:
    """A wrapper that unpickles as a user's class, even on a worker that cannot import it."""

    def __init__(self, user_class: type) -> None:
        self._parcel = parcel_of(user_class)  # A picklable function that returns the class.

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.call, (self._parcel,)
