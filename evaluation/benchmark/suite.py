"""A game's scenarios, deals and scale, and the opponents that only the benchmark has."""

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
LEAST_GAP = 0.2  # in win rate, between the two ends of a scenario's scale


class Scenario(Section):
    tests: str
    fields: list[list[str]]  # each fills the other seats, and their win rates are averaged
    options: GameOptions = {}  # a core scenario has none
    scale: tuple[float, float]  # the win rates of `random` and `champion-v2` on the suite's deals

    @field_validator("scale")
    @classmethod
    def _check_gap(cls, scale: tuple[float, float]) -> tuple[float, float]:
        if scale[1] - scale[0] < LEAST_GAP:
            raise ValueError(f"a scenario counts only if its ends lie {LEAST_GAP} apart")
        return scale


class Suite(Section):
    game: str
    seed: int
    games: int  # against each field
    held_out: list[str]
    core: dict[str, Scenario]
    transfer: dict[str, Scenario]

    @property
    def name(self) -> str:
        return f"{self.game}-benchmark-{VERSION}"

    @property
    def scenarios(self) -> dict[str, Scenario]:
        return self.core | self.transfer

    def held_out_identities(self) -> set[str]:
        """Return the names of the held-out opponents, and their identities under any option."""
        found = set(self.held_out)
        for name in self.held_out:
            agent = agent_for(opponent(name), Setup(self.game))
            found.add(agent.identity())
            if isinstance(agent, Policy):
                agent.deterministic = True
                found.add(agent.identity())
        return found

    def setup(self, scenario: Scenario) -> Setup:
        return Setup(self.game, **scenario.options)


def suite_of(game: str) -> Suite:
    if not (file := FOLDER / f"{game_named(game).name}.yaml").exists():
        raise TwelveError(f"{game} has no benchmark")
    return validated(Suite, read_mapping(file), file)


def held_out_names(game: str) -> list[str]:
    """Return the opponents that no agent may train or be tuned against."""
    return suite_of(game).held_out if (FOLDER / f"{game}.yaml").exists() else []


def opponent(name: str) -> AgentLike:
    """The suite's own have no name that a config could give, which keeps them out of training."""
    folder = FOLDER / "opponents" / name
    return load_policy(folder, name, False, None) if folder.is_dir() else name
