"""Reads a suite, which is the frozen definition of a benchmark, from the folder v1/.

A suite is a list of scenarios. A scenario has the scored agent play against one or more fields,
and a field is the opponents in all the other seats. Each game has a general suite, called "v1", and
Brothers also has the suite "secrets".
"""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from pydantic import field_validator

from twelve.agents.neural.policy import Policy
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.agents.specs.trained import load_policy
from twelve.envs.options import Setup
from twelve.envs.registry import game_named
from twelve.support.configuration import GameOptions, Section, read_mapping
from twelve.support.errors import TwelveError, unknown
from twelve.support.schema import validated

VERSION = "v1"
FOLDER = Path(__file__).with_name(VERSION)
SECRETS = "secrets"


class Scenario(Section):
    """One test of the benchmark.

    Attributes:
        tests: What it is meant to test, in a sentence.
        fields: The names of the opponents in each field. The win rate is the mean over the fields.
        options: The game's options. A core scenario has none.
        scale: The win rates that score 0 and 1.
    """

    # A score divides by the gap between the ends of its scale, so a small gap magnifies the noise.
    min_gap: ClassVar[float] = 0.2

    tests: str
    fields: list[list[str]]
    options: GameOptions = {}
    scale: tuple[float, float]

    @field_validator("scale")
    @classmethod
    def _check_gap(cls, scale: tuple[float, float]) -> tuple[float, float]:
        if scale[1] - scale[0] < cls.min_gap:
            raise ValueError(f"a scenario counts only if its ends lie {cls.min_gap} apart")
        return scale


class SecretsScenario(Scenario):
    """A scenario of the suite "secrets", which makes up for a smaller gap with more games."""

    min_gap = 0.12


class Suite(Section):
    """What every suite has.

    Attributes:
        game: The game's name.
        seed: The seed of the shuffles, which are the same for every agent.
        games: The number of games against each field.
        held_out: The opponents that no agent may train or be tuned against.
    """

    scale_in_words: ClassVar[str]
    references_folder: ClassVar[Path]

    game: str
    seed: int
    games: int
    held_out: list[str]

    @property
    @abstractmethod
    def name(self) -> str:
        """The name with which to publish a score, such as "labors-benchmark-v1"."""

    @property
    @abstractmethod
    def parts(self) -> Mapping[str, Mapping[str, Scenario]]:
        """The scenarios by name, in parts that each get a score."""

    @property
    def scenarios(self) -> dict[str, Scenario]:
        """The scenarios of all parts."""
        return {name: scenario for part in self.parts.values() for name, scenario in part.items()}

    def held_out_identities(self) -> set[str]:
        """Return every name and identity that a training run may record for a held-out opponent.

        An identity is a digest of an agent's code, weights and options. A trained opponent has two:
        one when it samples its actions, and one when it is deterministic.
        """
        identities = set(self.held_out)
        for name in self.held_out:
            agent = agent_for(opponent(name), Setup(self.game))
            identities.add(agent.identity())
            if isinstance(agent, Policy):
                agent.deterministic = True
                identities.add(agent.identity())
        return identities

    def setup(self, scenario: Scenario) -> Setup:
        """Return the game with the scenario's options."""
        return Setup(self.game, **scenario.options)


class GeneralSuite(Suite):
    """A game's test of general strength.

    Attributes:
        core: The scenarios under the usual rules, by name. Their mean is the core score.
        transfer: The optional scenarios with other player counts or rules, by name.
    """

    scale_in_words = "random scores 0 and champion-v2 scores 1"
    references_folder = FOLDER / "references"

    core: dict[str, Scenario]
    transfer: dict[str, Scenario]

    @property
    def name(self) -> str:
        return f"{self.game}-benchmark-{VERSION}"

    @property
    def parts(self) -> Mapping[str, Mapping[str, Scenario]]:
        return {"core": self.core, "transfer": self.transfer}


class SecretsSuite(Suite):
    """The test of reading and hiding Favorites, which are the secret goals in Brothers.

    All its scenarios have the same options, so one trained agent of any kind can play them all.

    Attributes:
        reading: The scenarios in which it pays to know the opponents' secrets, by name.
        hiding: The one scenario in which the opponents read the agent's secrets, by name.
    """

    scale_in_words = (
        "in reading, a strong agent scores 0 blind and 1 seeing all; in hiding, a self-play agent "
        "scores 0 when it is read and 1 when it is not"
    )
    references_folder = FOLDER / "secrets-references"

    reading: dict[str, SecretsScenario]
    hiding: dict[str, SecretsScenario]

    @property
    def name(self) -> str:
        return f"{self.game}-{SECRETS}-{VERSION}"

    @property
    def parts(self) -> Mapping[str, Mapping[str, Scenario]]:
        return {"reading": self.reading, "hiding": self.hiding}


def suite_of(game: str, suite: str = VERSION) -> Suite:
    """Return a game's suite "v1" or "secrets". Raises `TwelveError` if it has no such suite."""
    game = game_named(game).name
    if suite not in (VERSION, SECRETS):
        raise unknown("suite", suite, (VERSION, SECRETS))
    is_secrets = suite == SECRETS
    file = FOLDER / (f"{game}-{SECRETS}.yaml" if is_secrets else f"{game}.yaml")
    if not file.exists():
        raise TwelveError(f"{game} has no benchmark suite {suite!r}")
    return validated(SecretsSuite if is_secrets else GeneralSuite, _parsed(file), file)


@cache
def _parsed(file: Path) -> dict[str, Any]:
    """Read a suite's file once, since a report asks for the suite of each of its references."""
    return read_mapping(file)


def held_out_names(game: str) -> list[str]:
    """Return the opponents that no agent may train or be tuned against."""
    return suite_of(game).held_out if (FOLDER / f"{game}.yaml").exists() else []


def opponent(name: str) -> AgentLike:
    """Return the opponent that a suite names: a policy in v1/opponents, or a built-in agent's name.

    Those policies can be loaded by name only here, so that no training config can ask for them.
    """
    folder = FOLDER / "opponents" / name
    return load_policy(folder, name, False, None) if folder.is_dir() else name
