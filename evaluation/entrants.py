"""A tournament's config, and the agents that it names."""

import glob
import hashlib
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from twelve.agents.base import Agent
from twelve.agents.loading import agent_for
from twelve.agents.names import split_options
from twelve.agents.neural.policy import DESCRIPTION_FILE, NeuralAgent
from twelve.agents.roster import ROSTERS
from twelve.envs.options import Setup
from twelve.evaluation.matches import MAX_GAMES
from twelve.support.configuration import Section, Seed, Whole
from twelve.support.errors import TwelveError

MAX_AGENTS = 200
_one_or_many = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class TournamentConfig(Section):
    game: str
    agents: Annotated[list[str], _one_or_many, Field(min_length=1)]
    players: Annotated[list[Whole | None], _one_or_many, Field(min_length=1)] = [None]
    seed: Seed = 0
    games: Annotated[Whole, Field(ge=1, le=MAX_GAMES)] = 2000  # for each pairing
    field: str = "greedy"  # whom the leaderboard's win rates are against; it always takes part
    groups: dict[str, Annotated[list[str], _one_or_many]] = {}  # training seeds to aggregate
    options: dict[str, Any] = {}
    record: bool = False

    def setups(self) -> list[Setup]:
        for name in self.options.keys() & {"players", "reward", "on_illegal"}:
            raise TwelveError(f"options.{name} is not for tournaments")
        setups = [Setup(self.game, players=count, **self.options) for count in self.players]
        return list({setup.players: setup for setup in setups}.values())


class Entrants(NamedTuple):
    names: list[str]
    groups: dict[str, list[str]]
    by_players: dict[int, dict[str, Agent]]  # `champion` differs with the player count

    def weight_digests(self) -> dict[str, str]:
        """So that a resumed tournament notices a policy that has been trained on since."""
        return {
            f"{name} at {players}": hashlib.sha256(
                b"".join(agent.weights[key].tobytes() for key in sorted(agent.weights))
            ).hexdigest()[:16]
            for players, agents in self.by_players.items()
            for name, agent in agents.items()
            if isinstance(agent, NeuralAgent)
        }


def _expand(entry: str, built_in: list[str]) -> list[str]:
    """A pattern, or a folder such as a run's checkpoints, stands for each policy in it."""
    stem = split_options(entry)[0]
    path = Path(stem).expanduser()
    if stem in built_in or (path / DESCRIPTION_FILE).exists():
        return [entry]
    if path.is_dir():
        found = sorted(path.iterdir())
    elif "*" in stem:
        found = sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207 - the pattern may be absolute
    else:
        return [entry]
    names = [f"{each}{entry[len(stem) :]}" for each in found if (each / DESCRIPTION_FILE).exists()]
    if not names:
        raise TwelveError(f"{stem} holds or matches no trained agent")
    return names


def gather(config: TournamentConfig) -> Entrants:
    setups = config.setups()
    built_in = [*ROSTERS[config.game].names, "ismcts", "champion"]
    expanded = {entry: _expand(entry, built_in) for entry in config.agents}
    groups = {
        entry: names
        for entry, names in expanded.items()
        if len(names) > 1 and all(Path(name).name.startswith("seed-") for name in names)
    }
    for group, entries in config.groups.items():
        groups[group] = list(
            dict.fromkeys(name for entry in entries for name in _expand(entry, built_in))
        )
        if len(groups[group]) < 2:
            raise TwelveError(f"group {group!r} needs at least two training seeds")
    lists = [*expanded.values(), *groups.values(), [config.field]]
    names = list(dict.fromkeys(name for each in lists for name in each))
    if len(names) > MAX_AGENTS:
        raise TwelveError(f"a tournament takes at most {MAX_AGENTS} agents, not {len(names)}")
    by_players = {
        setup.players: {name: agent_for(name, setup) for name in names} for setup in setups
    }
    return Entrants(names, groups, by_players)
