"""One typed config is the whole run."""

import re
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, field_validator, model_validator

from twelve.agents.base import Agent
from twelve.agents.loading import agent_for
from twelve.agents.neural.network import Architecture, Kind
from twelve.agents.neural.policy import MAX_WIDTH
from twelve.envs.options import Setup
from twelve.support.configuration import (
    GameOptions,
    Name,
    Names,
    Number,
    Section,
    Seed,
    Weight,
    WeightedNames,
    Whole,
)
from twelve.support.errors import TwelveError
from twelve.support.user_code import CODE_NAME, imported
from twelve.training.learner import Learner

Count = Annotated[Whole, Field(ge=1, le=10**12)]
Share = Annotated[Number, Field(ge=0, le=1)]
METRICS_FILE, CHECKPOINT_FILE = "metrics.jsonl", "resume.safetensors"
MAX_ROLLOUT = 2**22
# By name, so that reading a config imports no torch.
LEARNERS = {"ppo": "twelve.training.ppo.learner:PpoLearner"}
# What the run itself heeds. Each learner lists the other keys that it does.
RUN_KEYS = (
    *("game", "players", "options", "seed", "steps", "learner"),
    *("evaluation", "checkpoint_seconds", "threads"),
)


class Network(Section):
    kind: Kind = "scorer"
    width: Annotated[Whole, Field(ge=4, le=MAX_WIDTH)] = 96
    critic: Literal["observation", "state"] = "observation"  # whether it sees the hidden cards

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.kind, self.width)


class Ppo(Section):
    """A `final_` value is reached in a straight line by the end of the run."""

    num_envs: Count = 512
    n_steps: Count = 32
    batch_size: Annotated[Count, Field(ge=2)] = 2048
    n_epochs: Count = 1
    learning_rate: Annotated[Number, Field(gt=0)] = 3e-3
    final_learning_rate: Weight = 1e-4
    ent_coef: Weight = 0.03
    final_ent_coef: Weight = 0.002
    gamma: Share = 0.995
    gae_lambda: Share = 0.8
    clip_range: Annotated[Number, Field(gt=0)] = 0.2
    vf_coef: Weight = 5.0
    max_grad_norm: Annotated[Number, Field(gt=0)] = 0.5

    @model_validator(mode="before")
    @classmethod
    def _never_rise_by_default(cls, given: Any) -> Any:
        """A start below the default end, such as `ent_coef: 0`, holds for the whole run."""
        for name in ("learning_rate", "ent_coef"):
            with suppress(KeyError, TypeError, ValueError):  # the start's own field reports these
                default = cls.model_fields[f"final_{name}"].default
                given = {f"final_{name}": min(default, float(given[name]))} | given
        return given

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        rollout = self.num_envs * self.n_steps
        if not 2 <= rollout <= MAX_ROLLOUT or rollout % self.batch_size == 1:
            raise ValueError(
                f"num_envs × n_steps must be from 2 to {MAX_ROLLOUT}, and leave no minibatch of one"
            )
        return self


class Shaping(Section):
    """The dense term's weight fades, and γ rises, over the first `fade` of the run."""

    weight: Weight = 1.0
    final_weight: Weight | None = None
    final_gamma: Share | None = None
    fade: Annotated[Number, Field(gt=0, le=1)] = 0.7


class WarmStart(Section):
    """Imitate an agent before PPO begins."""

    teacher: Name = "greedy"
    decisions: Count = 200_000


class League(Section):
    """The shares of games against the policy itself and its snapshots. `opponents` get the rest."""

    current: Share = 0.3
    past: Share = 0.3
    snapshot_every: Count = 1_000_000
    pool: Annotated[Count, Field(le=64)] = 4

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.current + self.past > 1:
            raise ValueError("current + past must be at most 1")
        return self


class Evaluation(Section):
    """Played on the win reward during the run. The best checkpoint becomes the run's policy."""

    every: Count = 1_000_000
    games: Count = 1000
    opponents: Names = ["greedy"]
    final_games: Count = 2000


class TrainConfig(Section):
    game: str
    players: Whole | None = None
    options: GameOptions = {}
    seed: Seed = 0
    steps: Count = 5_000_000
    learner: str = "ppo"
    settings: GameOptions = {}  # for a user's own learner
    opponents: WeightedNames = {"greedy": 1.0}
    initial_policy: Name | None = None  # a trained agent to go on from
    warm_start: WarmStart | None = None
    league: League | None = None
    network: Network = Network()
    ppo: Ppo = Ppo()
    shaping: Shaping = Shaping()
    evaluation: Evaluation = Evaluation()
    checkpoint_seconds: Weight = 30
    threads: Annotated[Count, Field(le=1024)] = 1  # sums, and so the weights, depend on it
    device: Literal["auto", "cpu", "cuda"] = "auto"
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)  # what some names stand for

    @field_validator("learner")
    @classmethod
    def _check_learner(cls, name: str) -> str:
        if name not in LEARNERS and not re.fullmatch(CODE_NAME, name):
            raise ValueError(f"Input should be {', '.join(LEARNERS)} or module:Class")
        return name

    @model_validator(mode="after")
    def _check_game(self) -> Self:
        for name in self.options.keys() & {"players", "reward", "on_illegal"}:
            raise ValueError(
                f"options.{name} is not for training; see the keys players and shaping"
            )
        _ = self.setup
        return self

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.initial_policy is not None and self.warm_start is not None:
            raise ValueError(
                "warm_start would overwrite the weights of initial_policy; set one of them to null"
            )
        return self

    @property
    def table(self) -> dict[str, Any]:
        """Where the run's results hold, ready for JSON."""
        setup = self.setup
        return {
            "game": self.game,
            "env_version": setup.game.version,
            "players": setup.players,
            "options": setup.rule_options,
        }

    @property
    def setup(self) -> Setup:
        return Setup(self.game, players=self.players, **self.options)

    def agents(self) -> dict[str, Agent]:
        """Every agent that the run names, loaded and checked."""
        teacher = self.warm_start.teacher if self.warm_start else None
        names = [*self.opponents, *self.evaluation.opponents, teacher, self.initial_policy]
        return {name: agent_for(name, self.setup) for name in names if name is not None}

    def learner_class(self) -> type[Learner]:
        """The class that `learner` names, if it heeds every key that is set."""
        name = self.learner
        found = self._objects.get(name) or imported(LEARNERS.get(name, name), "learner")
        if not (isinstance(found, type) and issubclass(found, Learner)):
            raise TwelveError(f"learner {name!r} must subclass twelve.training.learner.Learner")
        for key, field in type(self).model_fields.items():
            if key not in (*RUN_KEYS, *found.keys) and getattr(self, key) != field.default:
                raise TwelveError(f"learner {name!r} has no use for the key {key!r}; leave it out")
        return found

    def derived_seed(self, *purpose: int) -> int:
        """Training, choosing the best checkpoint and reporting each get deals of their own."""
        return int(np.random.SeedSequence([self.seed, *purpose]).generate_state(1, np.uint64)[0])
