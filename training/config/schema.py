"""The keys of a training config, with their defaults and limits.

A config is plain data: it names agents and classes, and `loading.py` loads them. docs/training.md
explains every key for users.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import IntEnum
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PrivateAttr,
    field_validator,
    model_validator,
)

from twelve.agents.neural.kinds import BUILT_IN_NETWORKS
from twelve.agents.neural.policy import MAX_WIDTH, MIN_WIDTH
from twelve.agents.search.lookahead import MAX_SHARPNESS
from twelve.agents.specs.names import with_placeholders
from twelve.envs.jit.embeddings import LANES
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

MAX_COUNT = 10**12
MAX_ROLLOUT = 2**22

Count = Annotated[Whole, Field(ge=1, le=MAX_COUNT)]
Share = Annotated[Number, Field(ge=0, le=1)]
Positive = Annotated[Number, Field(gt=0)]
Width = Annotated[Whole, Field(ge=MIN_WIDTH, le=MAX_WIDTH)]
# Free values for a user's class. A text is read as a game option is, so `no` becomes false. Other
# values stay as they are, so `1.0` remains a float.
_read_text = BeforeValidator(lambda value: as_option(value) if isinstance(value, str) else value)
Settings = dict[str, Annotated[JsonValue, _read_text]]


class BuiltInLearner(NamedTuple):
    """What must be known of a learner without importing it, since that would import torch.

    Attributes:
        class_name: Its class, as `module:Class`.
        trains: The config section that describes the model that it trains.
        needs_opponents: False if it can play every seat itself. It then has none by default.
    """

    class_name: str
    trains: Literal["network", "lookahead"]
    needs_opponents: bool = True


LEARNERS = {
    "ppo": BuiltInLearner("twelve.training.ppo.learner:PpoLearner", trains="network"),
    "selfplay": BuiltInLearner(
        "twelve.training.selfplay.learner:SelfPlayLearner", trains="network", needs_opponents=False
    ),
    "lookahead": BuiltInLearner(
        "twelve.training.lookahead.learner:LookaheadLearner", trains="lookahead"
    ),
}
# The keys that apply to every run. A learner lists the others that it uses in `Learner.keys`.
RUN_KEYS = (
    "game",
    "players",
    "options",
    "seed",
    "steps",
    "learner",
    "evaluation",
    "checkpoint_seconds",
    "threads",
)
# The keys whose values name agents or classes.
NAMING_KEYS = (
    "learner",
    "network.kind",
    "initial_policy",
    "warm_start.teacher",
    "opponents",
    "evaluation.opponents",
    "lookahead.prior",
)


class SeedPurpose(IntEnum):
    """What a run draws random numbers for. Each purpose gets other games than the rest."""

    INITIALIZATION = 0
    TRAINING = 1
    CHOOSING_CHECKPOINT = 2
    FINAL_RESULTS = 3
    EXPLOIT_REPORT = 4
    ABLATION_REPORT = 5


def _needs_opponents(learner: object) -> bool:
    """Return whether a learner needs opponents. `learner` may not have been validated yet."""
    if isinstance(learner, str) and learner in LEARNERS:
        return LEARNERS[learner].needs_opponents
    return True


def _objects_replaced(
    mapping: Mapping[str, Any], objects: dict[str, Any], prefix: str = ""
) -> dict[str, Any]:
    """Return the mapping with a name in place of each Python object, which `objects` receives."""
    replaced = dict(mapping)
    for key, value in mapping.items():
        if f"{prefix}{key}" in NAMING_KEYS:
            replaced[key] = with_placeholders(value, objects)
        elif isinstance(value, Mapping) and value and not prefix:  # Sections are one level deep.
            replaced[key] = _objects_replaced(value, objects, f"{key}.")
    return replaced


def _built_in_or_class(name: str, built_in: Iterable[str]) -> str:
    if name not in built_in and not is_class_name(name):
        raise ValueError(f"Input should be {', '.join(built_in)} or module:Class")
    return name


class NetworkConfig(Section):
    """The network that the learners `ppo` and `selfplay` train."""

    kind: str = "scorer"  # A built-in network's name, or a user's `module:Class`.
    width: Width = 96
    arguments: Settings = {}  # Keyword arguments for a user's class.
    critic: Literal["observation", "state"] = "observation"  # With "state" it sees hidden cards.
    # Whether to learn a belief about the opponents' secrets. None follows the `initial_policy`.
    belief: Flag | None = None

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, name: str) -> str:
        return _built_in_or_class(name, BUILT_IN_NETWORKS)

    @property
    def is_own(self) -> bool:
        """Whether the network is a user's class."""
        return is_class_name(self.kind)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.arguments and not self.is_own:
            raise ValueError("arguments are for a network of your own")
        has_width = self.width != type(self).model_fields["width"].default
        # Beside a user's network, the width is that of the critic that sees the hidden cards.
        if has_width and self.is_own and self.critic != "state":
            raise ValueError("width is not passed to a network of your own; use arguments")
        return self


class PpoConfig(Section):
    """PPO's settings, named as in Stable-Baselines3.

    A setting that has a `final_` key moves linearly to that value by the end of the run.
    """

    num_envs: Count = 512
    n_steps: Count = 32
    batch_size: Annotated[Count, Field(ge=2)] = 2048
    n_epochs: Count = 1
    learning_rate: Positive = 3e-3
    final_learning_rate: Weight = 1e-4
    ent_coef: Weight = 0.03
    final_ent_coef: Weight = 0.002
    gamma: Share = 0.995
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    vf_coef: Weight = 5.0
    max_grad_norm: Positive = 0.5

    @model_validator(mode="before")
    @classmethod
    def _never_rise_by_default(cls, values: Any) -> Any:
        """Keep a start that is below the default end, such as `ent_coef: 0`, for the whole run."""
        for name in ("learning_rate", "ent_coef"):
            # A missing start needs nothing, and a malformed one is reported by its own field.
            with suppress(KeyError, TypeError, ValueError):
                default_end = cls.model_fields[f"final_{name}"].default
                values = {f"final_{name}": min(default_end, float(values[name]))} | values
        return values

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        rollout_size = self.num_envs * self.n_steps
        # Advantages are divided by their standard deviation, which a single sample does not have.
        if not 2 <= rollout_size <= MAX_ROLLOUT or rollout_size % self.batch_size == 1:
            raise ValueError(
                f"num_envs × n_steps must be from 2 to {MAX_ROLLOUT}, and leave no minibatch of one"
            )
        return self


class LookaheadConfig(Section):
    """The settings of the learner `lookahead`.

    A setting that has a `final_` key moves linearly to that value by the end of the run.
    """

    width: Annotated[Width, Field(multiple_of=LANES)] = 64
    learning_rate: Positive = 4e-4
    final_learning_rate: Weight = 5e-6
    gamma: Share = 0.98  # The discount for a round, in which every seat has one turn.
    td_lambda: Share = 0.7
    final_td_lambda: Share = 0.4
    # An action's logit is this times the points that it is expected to gain on the opponents.
    sharpness: Annotated[Positive, Field(le=MAX_SHARPNESS)] = 100
    prior: Name | None = None  # An agent with the network `scorer`, whose logits are added.


class SelfPlayConfig(Section):
    """The settings that only the learner `selfplay` has. Evaluation games ignore them."""

    optimizer: Literal["adam", "soap"] = "adam"
    afterstates: Flag = False  # Whether to rate every legal action by playing it in the engine.
    players: Annotated[list[Whole], one_or_many] = []  # By default, the config's own `players`.
    turns_a_seat: Count = 200  # Cuts off a stalled game, unless `options.max_turns` does so sooner.


class ShapingConfig(Section):
    """The dense reward that is added to the win reward, which is 1 for a win and 0 for a loss.

    Over the first `fade` of the run, its `weight` moves linearly to `final_weight`, and `ppo.gamma`
    to `final_gamma`. Without a final value, each stays as it is.
    """

    weight: Weight = 1.0
    final_weight: Weight | None = None
    final_gamma: Share | None = None
    fade: Annotated[Positive, Field(le=1)] = 0.7


class WarmStartConfig(Section):
    """The agent to imitate before PPO begins, and for how many decisions."""

    teacher: Name = "greedy"
    decisions: Count = 200_000


class LeagueConfig(Section):
    """Play against the policy's own versions. `opponents` get the games that these shares leave."""

    current: Share = 0.3  # The share of games against the latest weights.
    past: Share = 0.3  # The share against snapshots of earlier weights.
    snapshot_every: Count = 1_000_000  # In steps.
    pool: Annotated[Count, Field(le=64)] = 4  # The number of snapshots to keep.

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.current + self.past > 1:
            raise ValueError("current + past must be at most 1")
        return self


class EvaluationConfig(Section):
    """The matches during a run. The checkpoint with the best win rate becomes the run's policy."""

    every: Count = 1_000_000  # In steps.
    games: Count = 1000  # Against each of the opponents.
    opponents: Names = ["greedy"]
    final_games: Count = 2000  # Against each baseline, once the run has ended.


class TrainConfig(Section):
    """All that defines a training run. `twelve.load_config` makes one, and it cannot be modified.

    A step is one of the learner's decisions.
    """

    game: str
    players: Whole | None = None
    options: GameOptions = {}
    seed: Seed = 0
    steps: Count = 5_000_000
    learner: str = "ppo"  # A built-in learner's name, or a user's `module:Class`.
    settings: Settings = {}  # For a user's learner.
    # Each opponent's name, and its weight in the draw for a game.
    opponents: Annotated[dict[Name, Weight], BeforeValidator(as_weights)] = {"greedy": 1.0}
    initial_policy: Name | None = None  # A trained agent whose weights the run starts from.
    warm_start: WarmStartConfig | None = None
    league: LeagueConfig | None = None
    network: NetworkConfig = NetworkConfig()
    ppo: PpoConfig = PpoConfig()
    shaping: ShapingConfig = ShapingConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    lookahead: LookaheadConfig = LookaheadConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    checkpoint_seconds: Weight = 30
    # This changes the order of floating-point sums, and so the weights.
    threads: Annotated[Count, Field(le=1024)] = 1
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    @classmethod
    def of(cls, mapping: Mapping[str, Any], source: object) -> Self:
        """Validate a mapping, which may hold objects in place of names. Nothing is imported.

        `source` is what an error calls the mapping, such as its file.
        """
        objects: dict[str, Any] = {}
        config = validated(cls, _objects_replaced(mapping, objects), source)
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
        """Return a copy with other values for some keys. They must name no new agent or class."""
        config = validated(type(self), self.model_dump() | values, "the config")
        return config.with_objects(self._objects)

    @field_validator("learner")
    @classmethod
    def _check_learner(cls, name: str) -> str:
        return _built_in_or_class(name, LEARNERS)

    @model_validator(mode="before")
    @classmethod
    def _default_to_no_opponents(cls, values: Any) -> Any:
        if isinstance(values, dict) and not _needs_opponents(values.get("learner")):
            return {"opponents": {}} | values
        return values

    @model_validator(mode="after")
    def _check_opponents(self) -> Self:
        if _needs_opponents(self.learner):
            if not self.opponents:
                raise ValueError(f"opponents must name an agent for the learner {self.learner!r}")
        elif self.opponents and not sum(self.opponents.values()):
            raise ValueError("the weights of opponents must not all be 0; leave the key out")
        return self

    @model_validator(mode="after")
    def _check_game(self) -> Self:
        if "players" in self.options:
            raise ValueError("options.players is not for training; see the key players")
        if "on_illegal" in self.options:
            raise ValueError("options.on_illegal is not for training; leave it out")
        if self.setup.reward == "shaped":
            raise ValueError("options.reward=shaped is not for training; see the key shaping")
        return self

    @model_validator(mode="after")
    def _check_afterstates(self) -> Self:
        if not self.selfplay.afterstates:
            return self
        if 0 in (self.ppo.gamma, self.shaping.final_gamma):
            raise ValueError("selfplay.afterstates need a gamma above 0")
        if self.ppo.clip_range != PpoConfig().clip_range:
            raise ValueError("ppo.clip_range has no effect with selfplay.afterstates; leave it out")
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
        """The game with its player count and options."""
        return Setup(self.game, players=self.players, **self.options)

    @property
    def trained_section(self) -> str | None:
        """The section that describes what the learner trains, or None for a user's learner."""
        return LEARNERS[self.learner].trains if self.learner in LEARNERS else None

    @property
    def uses_simulator(self) -> bool | None:
        """Whether training tries out moves in copies of a game, or None for a user's learner."""
        if self.learner not in LEARNERS:
            return None
        return self.learner == "lookahead" or self.selfplay.afterstates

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

        Args:
            *purpose: A `SeedPurpose`, such as 1 for training, and then any other numbers that
                tell its uses apart, such as the step.
        """
        return int(np.random.SeedSequence([self.seed, *purpose]).generate_state(1, np.uint64)[0])
