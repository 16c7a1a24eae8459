"""One typed config is the whole run."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import IntEnum
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PrivateAttr,
    field_validator,
    model_validator,
)

from twelve.agents.features.categorical import LANES
from twelve.agents.neural.kinds import BUILT_IN_NETWORKS
from twelve.agents.neural.policy import MAX_WIDTH
from twelve.agents.search.lookahead import MAX_SHARPNESS
from twelve.agents.specs.names import with_placeholders
from twelve.envs.options import Setup
from twelve.support.configuration import (
    Flag,
    GameOptions,
    Name,
    Names,
    Number,
    Section,
    Seed,
    Weight,
    Whole,
    one_or_many,
)
from twelve.support.schema import validated
from twelve.support.user_code import is_class_name
from twelve.support.values import as_option, as_weights

Count = Annotated[Whole, Field(ge=1, le=10**12)]
# Only texts are read as options are, so that `no` is false and `1.0` stays a float.
_read_text = BeforeValidator(lambda value: as_option(value) if isinstance(value, str) else value)
Settings = dict[str, Annotated[JsonValue, _read_text]]
Share = Annotated[Number, Field(ge=0, le=1)]
MAX_ROLLOUT = 2**22
# By name, so that reading a config imports no torch.
LEARNERS = {
    "ppo": "twelve.training.ppo.learner:PpoLearner",
    "selfplay": "twelve.training.selfplay.learner:SelfPlayLearner",
    "lookahead": "twelve.training.lookahead.learner:LookaheadLearner",
}
# What the run itself heeds. Each learner lists the other keys that it does.
RUN_KEYS = (
    *("game", "players", "options", "seed", "steps", "learner"),
    *("evaluation", "checkpoint_seconds", "threads"),
)
# These name agents or classes.
NAMING_KEYS = (
    *("learner", "network.kind", "initial_policy", "warm_start.teacher"),
    *("opponents", "evaluation.opponents", "lookahead.prior"),
)


class SeedPurpose(IntEnum):
    """What a run draws random numbers for. No two of these share any deals."""

    INITIALIZATION = 0
    TRAINING = 1
    CHOOSING_CHECKPOINT = 2
    FINAL_RESULTS = 3
    EXPLOIT_REPORT = 4
    ABLATION_REPORT = 5


def _with_names(mapping: Mapping[str, Any], objects: dict[str, Any], prefix: str = "") -> Any:
    named = dict(mapping)
    for key, value in mapping.items():
        if f"{prefix}{key}" in NAMING_KEYS:
            named[key] = with_placeholders(value, objects)
        elif isinstance(value, Mapping) and value and not prefix:
            named[key] = _with_names(value, objects, f"{key}.")
    return named


def _built_in_or_class(name: str, built_in: Iterable[str]) -> str:
    if name not in built_in and not is_class_name(name):
        raise ValueError(f"Input should be {', '.join(built_in)} or module:Class")
    return name


class NetworkConfig(Section):
    kind: str = "scorer"
    width: Annotated[Whole, Field(ge=4, le=MAX_WIDTH)] = 96
    arguments: Settings = {}  # for a user's own class
    critic: Literal["observation", "state"] = "observation"  # whether it sees the hidden cards
    belief: Flag | None = None  # whether it learns one; by default, if its initial_policy has one

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, name: str) -> str:
        return _built_in_or_class(name, BUILT_IN_NETWORKS)

    @property
    def is_own(self) -> bool:
        return is_class_name(self.kind)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.arguments and not self.is_own:
            raise ValueError("arguments are for a network of your own")
        has_width = self.width != type(self).model_fields["width"].default
        if has_width and self.is_own and self.critic != "state":
            raise ValueError("width does not reach a network of your own; use arguments")
        return self


class PpoConfig(Section):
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


class LookaheadConfig(Section):
    """A `final_` value is reached in a straight line by the end of the run."""

    width: Annotated[Whole, Field(ge=4, le=MAX_WIDTH, multiple_of=LANES)] = 64
    learning_rate: Annotated[Number, Field(gt=0)] = 4e-4
    final_learning_rate: Weight = 5e-6
    gamma: Share = 0.98
    td_lambda: Share = 0.7
    final_td_lambda: Share = 0.4
    sharpness: Annotated[Number, Field(gt=0, le=MAX_SHARPNESS)] = 100  # logits for a point
    prior: Name | None = None  # a scorer whose logits are added


class SelfPlayConfig(Section):
    """The games that it trains on. It is evaluated at the table that the config names."""

    players: Annotated[list[Whole], one_or_many] = []  # by default that table's
    turns_a_seat: Count = 200  # cuts off a stalled game, unless `options.max_turns` does so sooner


class ShapingConfig(Section):
    """The dense term's weight fades, and γ rises, over the first `fade` of the run."""

    weight: Weight = 1.0
    final_weight: Weight | None = None
    final_gamma: Share | None = None
    fade: Annotated[Number, Field(gt=0, le=1)] = 0.7


class WarmStartConfig(Section):
    """Imitate an agent before PPO begins."""

    teacher: Name = "greedy"
    decisions: Count = 200_000


class LeagueConfig(Section):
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


class EvaluationConfig(Section):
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
    settings: Settings = {}  # for a user's own learner
    opponents: Annotated[dict[Name, Weight], BeforeValidator(as_weights)] = {"greedy": 1.0}
    initial_policy: Name | None = None  # a trained agent to go on from
    warm_start: WarmStartConfig | None = None
    league: LeagueConfig | None = None
    network: NetworkConfig = NetworkConfig()
    ppo: PpoConfig = PpoConfig()
    shaping: ShapingConfig = ShapingConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    lookahead: LookaheadConfig = LookaheadConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    checkpoint_seconds: Weight = 30
    threads: Annotated[Count, Field(le=1024)] = 1  # sums, and so the weights, depend on it
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    @classmethod
    def of(cls, mapping: Mapping[str, Any], source: object) -> Self:
        """Validate `mapping`, which may hold objects in place of names. It imports nothing."""
        objects: dict[str, Any] = {}
        config = validated(cls, _with_names(mapping, objects), source)
        config._objects = objects
        return config

    @property
    def objects(self) -> Mapping[str, Any]:
        """The objects that were given in place of names, under the names that stand for them."""
        return self._objects

    def with_objects(self, objects: Mapping[str, Any]) -> Self:
        """Return a copy whose names stand for these objects."""
        config = self.model_copy()
        config._objects = dict(objects)
        return config

    def changed(self, **values: Any) -> Self:
        """Return a copy with other values for some keys, which must name nothing new."""
        config = validated(type(self), self.model_dump() | values, "the config")
        return config.with_objects(self._objects)

    @field_validator("learner")
    @classmethod
    def _check_learner(cls, name: str) -> str:
        return _built_in_or_class(name, LEARNERS)

    @model_validator(mode="before")
    @classmethod
    def _selfplay_needs_nobody(cls, given: Any) -> Any:
        is_selfplay = isinstance(given, dict) and given.get("learner") == "selfplay"
        return {"opponents": {}} | given if is_selfplay else given

    @model_validator(mode="after")
    def _check_opponents(self) -> Self:
        if self.learner != "selfplay" and not self.opponents:
            raise ValueError("opponents must name an agent, unless the learner is selfplay")
        if self.learner == "selfplay" and self.opponents and not sum(self.opponents.values()):
            raise ValueError("the weights of opponents must not all be 0; leave the key out")
        return self

    @model_validator(mode="after")
    def _check_game(self) -> Self:
        for name in self.options.keys() & {"players", "on_illegal"}:
            raise ValueError(f"options.{name} is not for training; see the key players")
        if self.setup.reward == "shaped":
            raise ValueError("options.reward=shaped is not for training; see the key shaping")
        return self

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.initial_policy is not None and self.warm_start is not None:
            raise ValueError(
                "warm_start would overwrite the weights of initial_policy; set one of them to null"
            )
        return self

    @property
    def setup(self) -> Setup:
        return Setup(self.game, players=self.players, **self.options)

    def source_names(self) -> list[str]:
        """Return the names of the agents that the run imitates or begins from."""
        teacher = self.warm_start.teacher if self.warm_start else None
        names = [teacher, self.initial_policy, self.lookahead.prior]
        return [name for name in names if name is not None]

    def agent_names(self) -> list[str]:
        """Return the name of every agent in the config, once."""
        names = [*self.opponents, *self.evaluation.opponents, *self.source_names()]
        return list(dict.fromkeys(names))

    def derived_seed(self, *purpose: int) -> int:
        """Return a seed that follows from the run's own and from `purpose`.

        The first number is a `SeedPurpose`. Any others, such as the step, tell its uses apart.
        """
        return int(np.random.SeedSequence([self.seed, *purpose]).generate_state(1, np.uint64)[0])
