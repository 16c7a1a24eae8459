"""What a learning algorithm gives a run, in return for its folder, evaluation and league."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from twelve.agents.base import Agent
from twelve.agents.neural.policy import Policy
from twelve.agents.neural.storage import Arrays, write_policy
from twelve.support.errors import TwelveError
from twelve.support.user_code import class_name, imported_class
from twelve.training.config.loading import own_classes
from twelve.training.config.schema import LEARNERS, RUN_KEYS, TrainConfig
from twelve.training.league import League


class Diverged(ArithmeticError):
    """A learner's numbers have left the range in which they mean anything."""


class Update(NamedTuple):
    steps: int  # how many decisions it learned from
    metrics: dict[str, float]


class Learner(ABC):
    """A run calls `restore` if it resumes, then `warm_up`, `begin`, `update` often, and `end`.

    The generators of random, NumPy and torch are seeded for it, and given back afterwards.
    """

    # The config keys that it heeds, besides `config.RUN_KEYS`. Setting any other is refused.
    keys: ClassVar[Sequence[str]] = ()

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        """`agents` are those that the config names. Building a learner must write nothing."""
        self.config, self.agents = config, agents

    @abstractmethod
    def update(self, step: int, league: League) -> Update | None:
        """Play and learn for a moment, `step` steps into the run. None stops the run early."""

    @abstractmethod
    def weights(self) -> Arrays:
        """A copy of all that the policy needs to play."""

    @abstractmethod
    def agent(self, weights: Arrays) -> Agent:
        """A new agent that plays by `weights`, which may be those of an earlier moment."""

    @abstractmethod
    def restore(self, state: Arrays) -> None:
        """Take up what `state` returned."""

    def state(self) -> Arrays:
        """All that resuming needs, such as the weights and an optimizer's moments."""
        return self.weights()

    def store(self, weights: Arrays, folder: Path, facts: dict[str, Any]) -> None:
        """Write policy.json, and `weights` as policy.safetensors.

        An agent of the user's own loads as `FOLDER:network=module:Class`, by `Class(weights)`.
        """
        if isinstance(agent := self.agent(weights), Policy):
            agent.save(folder, **facts)
        else:
            kind = class_name(type(agent))
            write_policy(folder, self.config.setup, weights, {"network": kind, **facts})

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        """The settings that follow `step / config.steps`. A run that is extended reports them."""
        return {}

    def warm_up(self, done: int) -> Iterator[int]:
        """Imitate `warm_start.teacher` from `done` decisions on, yielding the count as it grows."""
        yield from ()

    def begin(self, step: int, league: League) -> None:  # noqa: B027
        """Deal the first games. `config.derived_seed(1, step)` is new after each resume."""

    def attach(self, callbacks: Any) -> None:
        """Take the `callbacks` of `train`."""
        raise TwelveError(f"learner {self.config.learner!r} takes no callbacks")

    def logged(self, step: int, metrics: dict[str, float]) -> None:  # noqa: B027
        """Hear of the row that an update made, with the win rates if it was evaluated."""

    def end(self) -> None:  # noqa: B027
        """The last update is done, or one has stopped the run."""


def learner_class(config: TrainConfig) -> type[Learner]:
    """The class that `learner` names, if it heeds every key that is set."""
    name = config.learner
    found = own_classes(config).get(name) or imported_class(LEARNERS[name], "learner")
    if not issubclass(found, Learner):
        raise TwelveError(f"learner {name!r} must subclass twelve.training.learner.Learner")
    fields = TrainConfig.model_fields
    given = [key for key, field in fields.items() if getattr(config, key) != field.default]
    for key in [*given, *["options.reward"] * (config.setup.reward != "win")]:
        if key not in (*RUN_KEYS, *found.keys):
            raise TwelveError(f"learner {name!r} has no use for the key {key!r}; leave it out")
    return found
