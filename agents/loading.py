"""Agents by name: a built-in, a run folder or `module:attribute`, with options as `:key=value`."""

import importlib
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from twelve.agents.base import Agent, FunctionAgent
from twelve.agents.neural.policy import DESCRIPTION_FILE, NeuralAgent
from twelve.agents.roster import ROSTERS
from twelve.agents.scripted import ScriptedAgent
from twelve.agents.search import SearchAgent
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown

AgentLike: TypeAlias = str | Path | Agent | Callable[[Array, Array], Any]
CHAMPIONS = Path(__file__).with_name("champions")


def load_agent(
    source: AgentLike, game: str, players: int | None = None, seed: int | None = None
) -> Agent:
    agent = agent_for(source, Setup(game, players=players))
    agent.seed(seed)
    return agent


def agent_for(source: AgentLike, setup: Setup) -> Agent:
    """The agent that `source` names, checked against the table it is to sit at."""
    if isinstance(source, Agent):
        agent = source
    elif callable(source):
        agent = FunctionAgent(getattr(source, "__name__", repr(source)), setup.game.name, source)
    else:
        agent = _named(str(source), setup)
    agent.check(setup)
    return agent


def split_options(name: str) -> tuple[str, dict[str, str]]:
    """`ismcts:simulations=50,turns=4` as its stem and options."""
    match = re.fullmatch(r"(.*?)((?:[:,]\w+=[^:,=/\\]*)*)", name, re.DOTALL)
    assert match is not None  # the pattern takes any text
    return match[1], dict(re.findall(r"(\w+)=([^:,]*)", match[2]))


def names_code(name: str) -> bool:
    """Whether a name has the form `module:attribute`."""
    return re.fullmatch(r"[\w.]+:[\w.]+", split_options(name)[0]) is not None


def user_modules(agents: Iterable[Agent]) -> set[str]:
    """The top modules of users' own agents, other than installed ones."""
    tops = {
        agent.name.split(":")[0].split(".")[0]
        for agent in agents
        if isinstance(agent, FunctionAgent)
    }
    return {
        top
        for top in tops & sys.modules.keys()
        if "site-packages" not in str(sys.modules[top].__spec__)
    }


def _named(name: str, setup: Setup) -> Agent:
    game, roster = setup.game.name, ROSTERS[setup.game.name]
    stem, options = split_options(name)

    def accept(*allowed: str) -> None:
        for key in options.keys() - allowed:
            raise unknown(f"option for agent {stem!r}:", key, allowed or ["(none)"])

    if stem in roster.names:
        accept()
        return ScriptedAgent(name, game, roster.names.index(stem))
    if stem == "ismcts":
        accept("simulations", "turns")
        numbers: dict[str, Any] = {k: int(v) if v.isdecimal() else v for k, v in options.items()}
        return SearchAgent(name, game, **numbers)
    folder = (
        _champion_folder(setup, options.get("players"))
        if stem == "champion"
        else Path(stem).expanduser()
    )
    if stem and folder.is_dir():
        accept("deterministic", *["players"] * (stem == "champion"))
        deterministic = options.get("deterministic", "false").lower()
        if deterministic not in ("true", "false"):
            raise unknown("value for deterministic:", deterministic, ("true", "false"))
        if not (folder / DESCRIPTION_FILE).is_file():
            raise TwelveError(f"{folder} holds no {DESCRIPTION_FILE}, so it is not a trained agent")
        return NeuralAgent.load(folder, name, deterministic == "true")
    if names_code(stem):
        accept()
        return FunctionAgent(name, game, _imported(stem))
    others = ["ismcts", "champion", "a run folder", "module:attribute"]
    raise unknown(f"agent for {game}:", stem, [*roster.names, *others])


def _champion_folder(setup: Setup, trained_at: str | None) -> Path:
    """By default the one trained at the nearest player count: its weights fit any table."""
    counts = [int(path.name.split("-")[-1]) for path in CHAMPIONS.glob(f"{setup.game.name}-*")]
    if not counts:
        raise TwelveError(f"{setup.game.name} has no champion")
    if trained_at not in (None, *map(str, counts)):
        raise unknown("champion's player count", trained_at, sorted(counts))
    nearest = trained_at or min(counts, key=lambda count: (abs(count - setup.players), -count))
    return CHAMPIONS / f"{setup.game.name}-{nearest}"


def _imported(name: str) -> Callable[[Array, Array], Any]:
    module, attribute = name.split(":")
    # The `twelve` command, unlike `python`, does not start with the working folder on its path.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
        found = found() if isinstance(found, type) else found
    except Exception as error:
        raise TwelveError(f"cannot load agent {name!r}: {error!r}") from error
    if not callable(found):
        raise TwelveError(f"agent {name!r} must be callable as agent(observation, action_mask)")
    function: Callable[[Array, Array], Any] = found
    return function
