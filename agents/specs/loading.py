"""Makes an agent from what a user gives: a name, a folder, a function, a model or an `Agent`."""

import copy
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from twelve.agents import champions
from twelve.agents.adapters import sb3
from twelve.agents.adapters.functions import FunctionAgent
from twelve.agents.base import Agent, Remote
from twelve.agents.neural.belief import part_of
from twelve.agents.neural.policy import Policy
from twelve.agents.neural.storage import DESCRIPTION_FILE, read_weights
from twelve.agents.remote import shared_remote
from twelve.agents.roster import ROSTERS
from twelve.agents.scripted import ScriptedAgent
from twelve.agents.search.guided import GuidedSearch
from twelve.agents.search.ismcts import SearchAgent
from twelve.agents.specs.names import (
    CHAT_PREFIX,
    SB3_PREFIX,
    Name,
    as_stored,
    is_attribute,
    split_options,
)
from twelve.agents.specs.trained import load_policy
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support import values
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import user_path
from twelve.support.user_code import imported, working_folder_importable

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

AgentLike: TypeAlias = "str | Path | Agent | Callable[[Array, Array], Any] | BaseAlgorithm"


def load_agent(
    source: AgentLike, game: str, players: int | None = None, seed: int | None = None
) -> Agent:
    """Load an agent for a game.

    Args:
        source: An agent's name, a run's folder, an `Agent` or its class, a MaskablePPO, or a
            function of `(observation, action_mask)`.
        game: The game's name.
        players: The number of players, by default the game's usual one.
        seed: The seed for the randomness of `act` and `advise`.

    Returns:
        The agent.

    Raises:
        TwelveError: If the agent cannot be loaded, or cannot play this game.
    """
    agent = agent_for(source, Setup(game, players=players))
    Agent.seed(agent, seed)
    return agent


def agent_for(source: AgentLike, setup: Setup) -> Agent:
    """Return the agent that `source` is or names, after checking that it can play `setup`."""
    if isinstance(source, str | os.PathLike):
        agent = _named(source, setup)
    else:
        agent = _adopted(source() if isinstance(source, type) else source, None)
    if type(agent).choose is Agent.choose and "choose" not in vars(agent):
        raise TwelveError(f"agent {agent.name!r} needs the method choose(decisions)")
    agent.check(setup)
    return agent


def agent_as_stored(name: str, identity: str | None, setup: Setup) -> Agent:
    """Load an agent that a stored file names. `champion` is the version that `identity` shows."""
    return _renamed(agent_for(as_stored(name, identity), setup), name)


def is_built_in(stem: str, game: str) -> bool:
    """Return whether the stem is a built-in agent's. A folder of that name needs `./` in front."""
    return stem in (*ROSTERS[game].names, "ismcts", *champions.NAMES)


def _renamed(agent: Agent, name: str) -> Agent:
    """Return a renamed shallow copy, so that the user's object keeps its name and randomness."""
    twin = copy.copy(agent)
    vars(twin).pop("_noise", None)
    vars(twin)["name"] = name
    return twin


def _adopted(thing: Any, name: str | None) -> Agent:
    """Wrap a user's agent, model or function as an `Agent`."""
    if isinstance(thing, Agent):
        is_named = thing.name != thing._usual_name()
        return thing if name is None else _renamed(thing, thing.name if is_named else name)
    if sb3.is_model(thing):
        if hasattr(thing.policy, "snapshot"):  # the model of `twelve train`, as a callback has it
            snapshot: Agent = thing.policy.snapshot(name or "policy")
            return snapshot
        return sb3.Sb3Agent(thing, name)
    if callable(thing):
        return FunctionAgent(name or getattr(thing, "__name__", type(thing).__name__), thing)
    raise TwelveError(
        f"agent {name or thing!r} must be a name, a twelve.Agent, a MaskablePPO or a function of "
        "(observation, action_mask)"
    )


def _flag(name: Name, key: str) -> bool:
    try:
        return values.as_flag(name.options.get(key, "false"))
    except ValueError:
        raise unknown(f"value for {key}:", name.options[key], ("true", "false")) from None


def _typed(text: str) -> Any:
    """Convert an option's value to an int, a float or a bool, if it is spelled like one."""
    for reading in (int, float, values.as_flag):
        with suppress(ValueError):
            return reading(text)
    return text


def _named(source: str | os.PathLike[str], setup: Setup) -> Agent:
    """Load the agent that a name or a path stands for."""
    game = setup.game.name
    roster = ROSTERS[game]
    text = os.fspath(source)
    name = split_options(source)
    stem, options = name
    word = stem if isinstance(source, str) else ""  # a Path is never a built-in or a module
    if word in roster.names:
        name.accept()
        return ScriptedAgent(text, game, roster.names.index(word))
    if word == "ismcts":
        name.accept("simulations", "turns")
        return SearchAgent(text, game, **{k: values.as_option(v) for k, v in options.items()})
    if word in champions.NAMES or (stem and os.path.isdir(user_path(stem))):  # noqa: PTH112
        return _trained(text, name, setup, word in champions.NAMES)
    if word.startswith(CHAT_PREFIX):
        return shared_remote(text, partial(_chat_model, name))
    if word.startswith(SB3_PREFIX):
        name.accept("deterministic", "normalize")
        file = user_path(word.removeprefix(SB3_PREFIX))
        normalize = options.get("normalize")
        normalize = normalize and str(user_path(normalize))
        return sb3.Sb3Agent.load(file, text, _flag(name, "deterministic"), normalize)
    if os.path.isfile(user_path(stem)):  # noqa: PTH113
        raise TwelveError(_advice_on_file(stem))
    if is_attribute(word):
        return _adopted(_imported(text, name), text)
    others = [
        "ismcts",
        *champions.NAMES,
        "a run folder",
        "module:attribute",
        f"{SB3_PREFIX}FILE.zip",
        f"{CHAT_PREFIX}MODEL",
    ]
    raise unknown(f"agent for {game}:", stem, [*roster.names, *others])


def _chat_model(name: Name) -> Remote:
    from twelve.agents.adapters.chat.agent import ChatAgent  # pydantic is slow to import

    return ChatAgent(*name)


def _advice_on_file(stem: str) -> str:
    file = user_path(stem)
    if file.with_name(DESCRIPTION_FILE).exists() and file.suffix != ".zip":
        return f"{stem} is a part of a trained agent; name its folder, {file.parent}"
    if file.suffix != ".zip":
        return f"{stem} is a file; name a run's folder, unpacked, or your code as module:attribute"
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        if any(Path(name).name == DESCRIPTION_FILE for name in archive.namelist()):
            return f"{stem} is a zipped run; unzip it, and name its folder"
    return (
        f"{stem} is a zip, which can run code as it loads; if it is a MaskablePPO that you trust, "
        f"name it {SB3_PREFIX}{stem}"
    )


def _trained(text: str, name: Name, setup: Setup, is_champion: bool) -> Agent:
    stem, options = name
    name.accept("deterministic", "search", "turns", "players" if is_champion else "network")
    folder = champions.folder_of(stem, setup, options.get("players")) if is_champion else None
    folder = folder or user_path(stem)
    if not (folder / DESCRIPTION_FILE).is_file():
        raise TwelveError(f"{folder} holds no {DESCRIPTION_FILE}, so it is not a trained agent")
    agent = load_policy(folder, text, _flag(name, "deterministic"), options.get("network"))
    if is_champion and isinstance(agent, Policy):
        agent.edition = champions.version_of(folder) + "/"
    return _searching(agent, name, setup) if options.keys() & {"search", "turns"} else agent


def _searching(agent: Agent, name: Name, setup: Setup) -> Agent:
    """Add search to a policy. The option `search` is a number of simulations, or a flag."""
    simulations = values.as_option(name.options.get("search", "false"))
    if simulations is False and "turns" not in name.options:
        return agent
    if simulations is False:
        raise TwelveError(f"the option turns of agent {agent.name!r} needs search=true")
    if not isinstance(agent, Policy):
        raise TwelveError(f"agent {agent.name!r} is no network, so it cannot search")
    if "deterministic" in name.options:
        raise TwelveError(f"agent {agent.name!r} searches, so leave out deterministic")
    agent.check(setup)
    if not (belief := agent.learned_belief):
        usual = champions.folder_of(champions.LATEST, Setup(setup.game.name))
        belief = part_of(read_weights(usual))
    simulations = agent.usual_simulations if simulations is True else simulations
    turns = values.as_option(name.options.get("turns", "1"))
    return GuidedSearch(agent, belief, simulations, turns)


def _imported(text: str, name: Name) -> Any:
    """Import `module:attribute`. A class is called with the name's options as its arguments."""
    found = imported(name.stem, "agent")
    if not isinstance(found, type):
        name.accept()
        return found
    try:
        with working_folder_importable():
            return found(**{key: _typed(value) for key, value in name.options.items()})
    except (Exception, SystemExit) as error:
        raise TwelveError(f"cannot load agent {text!r}: {error!r}") from error
