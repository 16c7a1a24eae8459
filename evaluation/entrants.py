"""A tournament's config, and the agents that it names."""

import glob
import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from twelve.agents.adapters import sb3
from twelve.agents.base import Agent, identity_of
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import DESCRIPTION_FILE
from twelve.agents.specs.loading import agent_as_stored, agent_for, is_built_in, renamed
from twelve.agents.specs.names import names_code, split_options
from twelve.envs.options import Setup
from twelve.evaluation.deals import MAX_GAMES
from twelve.support.configuration import (
    Flag,
    GameOptions,
    Name,
    Names,
    Section,
    Seed,
    Whole,
    one_or_many,
)
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.run_files import RESULTS_FILE, RUN_FILE, SEEDS_FILE

MAX_AGENTS = 200


class TournamentConfig(Section):
    game: str
    agents: Names
    players: Annotated[list[Whole | None], Field(min_length=1), one_or_many] = [None]
    seed: Seed = 0
    games: Annotated[Whole, Field(ge=1, le=MAX_GAMES)] = 2000  # for each pairing
    field: Name = "greedy"  # whom the leaderboard's win rates are against; it always takes part
    groups: dict[str, Names] = {}  # training seeds to aggregate
    options: GameOptions = {}
    record: Flag = False

    def setups(self) -> list[Setup]:
        for name in self.options.keys() & {"players", "reward", "on_illegal"}:
            raise TwelveError(f"options.{name} is not for tournaments")
        setups = [Setup(self.game, players=count, **self.options) for count in self.players]
        return list({setup.players: setup for setup in setups}.values())


class Entrants(NamedTuple):
    names: list[str]
    groups: dict[str, list[str]]
    by_players: dict[int, dict[str, Agent]]  # `champion` differs with the player count

    def _all(self) -> Iterator[tuple[str, Agent]]:
        for players, agents in self.by_players.items():
            yield from ((seat_key(name, players), agent) for name, agent in agents.items())

    def identities(self) -> dict[str, str]:
        return {key: identity_of(agent) for key, agent in self._all()}

    def weight_digests(self) -> dict[str, str]:
        """All that the first release's tournaments know of their agents."""
        return {
            key: hashlib.sha256(
                b"".join(agent.weights[key].tobytes() for key in sorted(agent.weights))
            ).hexdigest()[:16]
            for key, agent in self._all()
            if isinstance(agent, NeuralAgent)
        }


def seat_key(name: str, players: int) -> str:
    return f"{name} at {players}"


def with_objects_named(mapping: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Agent]]:
    """A config from Python, with a distinct name in place of each agent that is an object."""
    objects: dict[str, Agent] = {}
    names: dict[int, str] = {}
    taken: set[str] = set()

    def walk(value: Any, names_objects: bool) -> Any:
        if isinstance(value, list | tuple):
            return [walk(each, names_objects) for each in value]
        if isinstance(value, Mapping):
            return {key: walk(each, names_objects) for key, each in value.items()}
        if isinstance(value, str | os.PathLike):
            taken.add(str(value))
        elif names_objects and (isinstance(value, Agent) or callable(value) or sb3.is_model(value)):
            if id(value) not in names:
                agent = agent_for(value, None)
                numbered = (f"{agent.name} #{n}" if n > 1 else agent.name for n in count(1))
                name = names[id(value)] = next(n for n in numbered if n not in {*taken, *objects})
                objects[name] = renamed(agent, name)
            return names[id(value)]
        return value

    entries = {key: mapping[key] for key in ("agents", "field", "groups") if key in mapping}
    walk([entries, mapping.get("field", "greedy")], False)
    return mapping | walk(entries, True), objects


def _is_unfinished(folder: Path) -> bool:
    is_run = (folder / RUN_FILE).exists() or (folder.parent / SEEDS_FILE).exists()
    return is_run and folder.is_dir() and not (folder / RESULTS_FILE).exists()


def _policies_in(place: Path) -> Iterator[Path]:
    """Unfinished runs count, even those that have no policy yet."""
    if (place / DESCRIPTION_FILE).exists() or _is_unfinished(place):
        yield place
    elif place.is_dir():
        for each in sorted(place.iterdir()):
            if not each.name.startswith(".") and each.resolve() not in place.resolve().parents:
                yield from _policies_in(each)


def _expand(entry: str, game: str) -> list[str]:
    """A pattern, or a folder such as a run's checkpoints, stands for each policy in it."""
    stem = split_options(entry).stem
    path = user_path(stem)
    if is_built_in(stem, game) or not stem:
        return [entry]
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a long name
        places = [path]
    elif "*" in stem and not names_code(stem):
        places = sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207 - it may be absolute
    else:
        return [entry]
    found = [policy for place in places for policy in _policies_in(place)]
    if found == [path]:
        if _is_unfinished(path):
            print(f"{stem} is an unfinished run; its best policy so far plays", file=sys.stderr)
        return [entry]
    if not found:
        raise TwelveError(f"{stem} holds or matches no trained agent")
    _refuse_unfinished(stem, found)
    names = [f"./{each}" if is_built_in(str(each), game) else str(each) for each in found]
    return [name + entry[len(stem) :] for name in names]


def _refuse_unfinished(whole: str, folders: list[Path]) -> None:
    if unfinished := [str(each) for each in folders if _is_unfinished(each)]:
        raise TwelveError(
            f"{whole} has unfinished runs: {', '.join(unfinished)}; finish them with "
            "`twelve train --resume`, or name the runs that should play one by one"
        )


def _seed_groups(entry: str, names: list[str]) -> dict[str, list[str]]:
    """The `seed-N` folders of one sweep. The entry itself names the group if that is all it has."""
    sweeps: dict[str, list[str]] = {}
    for name in names:
        if (folder := Path(split_options(name).stem)).name.startswith("seed-"):
            sweeps.setdefault(str(folder.parent), []).append(name)
    if list(sweeps.values()) == [names]:
        sweeps = {entry: names}
    return {group: seeds for group, seeds in sweeps.items() if len(seeds) > 1}


def gather(
    config: TournamentConfig, objects: Mapping[str, Agent], played: Mapping[str, str] | None = None
) -> Entrants:
    """`played` has the identities of a tournament that is resumed, whose champions stay."""

    def load(name: str, setup: Setup) -> Agent:
        if name in objects or played is None:
            return agent_for(objects.get(name, name), setup)
        return agent_as_stored(name, played.get(seat_key(name, setup.players)), setup)

    def expand(entry: str) -> list[str]:
        return [entry] if entry in objects else _expand(entry, config.game)

    setups = config.setups()
    expanded = {entry: expand(entry) for entry in config.agents}
    groups = {
        group: seeds
        for entry, names in expanded.items()
        for group, seeds in _seed_groups(entry, names).items()
    }
    for group, entries in config.groups.items():
        groups[group] = list(dict.fromkeys(name for entry in entries for name in expand(entry)))
        if len(groups[group]) < 2:
            raise TwelveError(f"group {group!r} needs at least two training seeds")
        folders = [user_path(split_options(name).stem) for name in groups[group]]
        _refuse_unfinished(f"group {group!r}", folders)
    lists = [*expanded.values(), *groups.values(), [config.field]]
    names = list(dict.fromkeys(name for each in lists for name in each))
    if len(names) > MAX_AGENTS:
        raise TwelveError(f"a tournament takes at most {MAX_AGENTS} agents, not {len(names)}")
    by_players = {setup.players: {name: load(name, setup) for name in names} for setup in setups}
    return Entrants(names, groups, by_players)
