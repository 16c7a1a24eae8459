"""The interface of a learning algorithm.

A learner only plays and learns. The run around it provides the folder, checkpoints, evaluation,
metrics and the league, which is the pool of opponents.
"""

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
    """A learner raises this when its numbers become NaN or huge. The update is then not saved."""


class Update(NamedTuple):
    """What one call of `Learner.update` did.

    Attributes:
        steps: The number of decisions that it learned from, which is at least 1.
        metrics: Numbers for the run's log, by name. Any that is NaN or infinite is left out.
    """

    steps: int
    metrics: dict[str, float]


class Learner(ABC):
    """A learning algorithm. Subclass it, and name the class in a config's `learner` key.

    Write `update`, `weights`, `agent` and `restore`; the rest is optional. A run calls `restore` if
    it resumes, then `warm_up` if the config has a `warm_start` (imitation of a teacher), `begin`,
    `update` until the config's `steps` are reached, and `end`. It seeds the global generators of
    `random`, NumPy and torch for the learner, and restores them afterwards.

    The constructor must write no files, since a learner is also built just to check a config or to
    load a run's policy.

    Args:
        config: The run's config, which is kept as `self.config`.
        agents: Every agent that the config names, by that name. They are kept as `self.agents`.
    """

    keys: ClassVar[Sequence[str]] = ()
    """The config keys that it uses, such as `opponents`, `league` and `settings`.

    The keys of every run, such as `game`, `steps` and `evaluation`, need not be listed. A config
    that sets any other key is refused.
    """

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        self.config = config
        self.agents = agents

    @abstractmethod
    def update(self, step: int, league: League) -> Update | None:
        """Play some decisions and learn from them.

        The run evaluates and saves only between updates, so one should take seconds at most.

        Args:
            step: The number of decisions that the run has learned from so far.
            league: The opponents to play against. Report each game's result to it.

        Returns:
            The number of decisions and the metrics, or None to stop the run early.

        Raises:
            Diverged: If the learner's numbers have become NaN or huge.
        """

    @abstractmethod
    def weights(self) -> Arrays:
        """Return a copy of all that the policy needs to play, as NumPy arrays by name."""

    @abstractmethod
    def agent(self, weights: Arrays) -> Agent:
        """Return a new agent, for evaluation or for the league.

        Args:
            weights: What `weights` returned, now or earlier in the run. The agent plays by these.
        """

    @abstractmethod
    def restore(self, state: Arrays) -> None:
        """Load a checkpoint, when a run is resumed.

        Args:
            state: What `state` returned.
        """

    def state(self) -> Arrays:
        """Return all that resuming needs, such as the weights and an optimizer's moments.

        By default that is `weights()`. No name may start with `league/`.
        """
        return self.weights()

    def store(self, weights: Arrays, folder: Path, facts: dict[str, Any]) -> None:
        """Write an agent's two files, policy.json and policy.safetensors.

        If `agent` returns a class of your own, the folder can then be loaded under the name
        `FOLDER:network=module:Class`, which calls `Class(weights)`.

        Args:
            weights: What `weights` returned.
            folder: Where to write the files.
            facts: Keys to add to policy.json, such as `steps`.
        """
        agent = self.agent(weights)
        if isinstance(agent, Policy):
            agent.save(folder, **facts)
        else:
            facts = {"network": class_name(type(agent)), **facts}
            write_policy(folder, self.config.setup, weights, facts)

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        """Return the settings that depend on the run's length, such as a decaying learning rate.

        When a run is extended or shortened, it tells the user which of these change.

        Args:
            config: A config, whose `steps` is the run's length.
            step: The step at which to compute the settings.
        """
        return {}

    def warm_up(self, done: int) -> Iterator[int]:
        """Imitate `warm_start.teacher`, until `warm_start.decisions` have been seen.

        Args:
            done: The number of decisions that were imitated before the run was resumed.

        Yields:
            The number imitated so far, whenever the run may save a checkpoint.
        """
        yield from ()

    def begin(self, step: int, league: League) -> None:  # noqa: B027
        """Called once before the first update, also after a resume, to start the first games.

        Seed them with `config.derived_seed(1, step)`, where 1 marks the seed as one for training.
        Including `step` gives a resumed run new games.

        Args:
            step: The number of decisions that the run has learned from so far.
            league: The opponents to play against.
        """

    def attach(self, callbacks: Any) -> None:
        """Called before training if the user has passed callbacks.

        Args:
            callbacks: The argument `callbacks` of `twelve.train`.

        Raises:
            TwelveError: By default, since a learner need not support callbacks.
        """
        raise TwelveError(f"learner {self.config.learner!r} takes no callbacks")

    def logged(self, step: int, metrics: dict[str, float]) -> None:  # noqa: B027
        """Called after each update with its metrics.

        Args:
            step: The number of decisions so far, with those of this update.
            metrics: The row that was logged. It has the win rates too if the policy was evaluated.
        """

    def end(self) -> None:  # noqa: B027
        """Called after the last update, also if that update has stopped the run early."""


def learner_class(config: TrainConfig) -> type[Learner]:
    """Return the class that the config's `learner` names.

    Raises:
        TwelveError: If it is no `Learner`, or the config sets a key that it would ignore.
    """
    name = config.learner
    learner = own_classes(config).get(name) or imported_class(LEARNERS[name].class_name, "learner")
    if not issubclass(learner, Learner):
        raise TwelveError(f"learner {name!r} must subclass twelve.training.learner.Learner")
    for key in _changed_keys(config):
        if key not in RUN_KEYS and key not in learner.keys:
            raise TwelveError(f"learner {name!r} has no use for the key {key!r}; leave it out")
    return learner


def _changed_keys(config: TrainConfig) -> list[str]:
    """Return the keys that differ from their defaults. The reward counts as a key of its own."""
    fields = TrainConfig.model_fields
    keys = [key for key, field in fields.items() if getattr(config, key) != field.default]
    if config.setup.reward != "win":
        keys.append("options.reward")
    return keys
