"""Reads a game's suite, which is the frozen definition of its benchmark, from the folder v1/.

A suite is a list of scenarios. A scenario has the scored agent play against one or more fields,
and a field is the opponents in all the other seats.
"""

from pathlib import Path

from pydantic import field_validator

from twelve.agents.neural.policy import Policy
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.agents.specs.trained import load_policy
from twelve.envs.options import Setup
from twelve.envs.registry import game_named
from twelve.support.configuration import GameOptions, Section, read_mapping
from twelve.support.errors import TwelveError
from twelve.support.schema import validated

VERSION = "v1"
FOLDER = Path(__file__).with_name(VERSION)
# A score divides by the gap between the win rates of `champion-v2` and `random`, so a small gap
# would magnify the noise.
MIN_SCALE_GAP = 0.2


class Scenario(Section):
    """One test of the benchmark.

    Attributes:
        tests: What it is meant to test, in a sentence.
        fields: The names of the opponents in each field. The win rate is the mean over the fields.
        options: The game's options. A core scenario has none.
        scale: The win rates of `random` and of `champion-v2`, which score 0 and 1.
    """

    tests: str
    fields: list[list[str]]
    options: GameOptions = {}
    scale: tuple[float, float]

    @field_validator("scale")
    @classmethod
    def _check_gap(cls, scale: tuple[float, float]) -> tuple[float, float]:
        if scale[1] - scale[0] < MIN_SCALE_GAP:
            raise ValueError(f"a scenario counts only if its ends lie {MIN_SCALE_GAP} apart")
        return scale


class Suite(Section):
    """One game's benchmark.

    Attributes:
        game: The game's name.
        seed: The seed of the shuffles, which are the same for every agent.
        games: The number of games against each field.
        held_out: The opponents that no agent may train or be tuned against.
        core: The scenarios under the usual rules, by name. Their mean is the core score.
        transfer: The optional scenarios with other player counts or rules, by name.
    """

    game: str
    seed: int
    games: int
    held_out: list[str]
    core: dict[str, Scenario]
    transfer: dict[str, Scenario]

    @property
    def name(self) -> str:
        """The name with which to publish a score, such as "labors-benchmark-v1"."""
        return f"{self.game}-benchmark-{VERSION}"

    @property
    def scenarios(self) -> dict[str, Scenario]:
        """The core scenarios, and then the transfer scenarios."""
        return self.core | self.transfer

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


def suite_of(game: str) -> Suite:
    """Return a game's suite. Raises `TwelveError` if it has none."""
    file = FOLDER / f"{game_named(game).name}.yaml"
    if not file.exists():
        raise TwelveError(f"{game} has no benchmark")
    return validated(Suite, read_mapping(file), file)


def held_out_names(game: str) -> list[str]:
    """Return the opponents that no agent may train or be tuned against."""
    return suite_of(game).held_out if (FOLDER / f"{game}.yaml").exists() else []


def opponent(name: str) -> AgentLike:
    """Return the opponent that a suite names: a policy in v1/opponents, or a built-in agent's name.

    Those policies can be loaded by name only here, so that no training config can ask for them.
    """
    folder = FOLDER / "opponents" / name
    return load_policy(folder, name, False, None) if folder.is_dir() else name
