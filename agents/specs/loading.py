"""Makes an agent from what a user gives: a name, a folder, a function, a model or an `Agent`.

A name is a stem and any options, as in `champion:search=true`. A setup is a game with its player
count and options. A champion is a trained policy that ships in the package. An identity is a digest
that is stored with results, to tell whether an agent has changed.
"""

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
from twelve.agents.brothers import hunter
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
        seed: The seed for the randomness of the agent's methods `act` and `advise`.

    Returns:
        The agent.

    Raises:
        TwelveError: If the agent cannot be loaded, or cannot play this game.
    """
    agent = agent_for(source, Setup(game, players=players))
    Agent.seed(agent, seed)  # A subclass may use the name `seed` for something else.
    return agent


def agent_for(source: AgentLike, setup: Setup) -> Agent:
    """Return the agent that `source` is or names, after checking that it can play `setup`."""
    if isinstance(source, str | os.PathLike):
        agent = _from_name(source, setup)
    else:
        agent = _from_object(source() if isinstance(source, type) else source, None)
    if type(agent).choose is Agent.choose and "choose" not in vars(agent):
        raise TwelveError(f"agent {agent.name!r} needs the method choose(decisions)")
    agent.check(setup)
    return agent


def agent_as_stored(name: str, identity: str | None, setup: Setup) -> Agent:
    """Load an agent by the name and identity that a stored file has for it.

    The name `champion` then gives the version that was stored, which may not be the latest.
    """
    return _renamed(agent_for(as_stored(name, identity), setup), name)


def is_built_in(stem: str, game: str) -> bool:
    """Return whether the stem is a built-in agent's. A folder of that name needs `./` in front."""
    return stem in _built_in_names(game)


def _built_in_names(game: str) -> list[str]:
    hunters = [hunter.NAME] if game == hunter.Hunter.game else []
    return [*ROSTERS[game].names, *hunters, "ismcts", *champions.NAMES]


def _renamed(agent: Agent, name: str) -> Agent:
    """Return a renamed shallow copy, so that the user's object keeps its name and randomness."""
    renamed = copy.copy(agent)
    vars(renamed).pop("_noise", None)  # The two would otherwise share the generator behind `act`.
    vars(renamed)["name"] = name
    return renamed


def _from_object(source: Any, name: str | None) -> Agent:
    """Return a user's agent, model or function as an `Agent`.

    `name` is the `module:attribute` by which it was imported, or None if it was passed directly.
    An agent that has set a name of its own keeps that.
    """
    if isinstance(source, Agent):
        if name is None:
            return source
        has_own_name = source.name != source._usual_name()
        return _renamed(source, source.name if has_own_name else name)
    if sb3.is_model(source):
        # A training callback may pass the model that `twelve train` is training. That model's
        # policy has a method that turns it into an agent.
        if hasattr(source.policy, "snapshot"):
            snapshot: Agent = source.policy.snapshot(name or "policy")
            return snapshot
        return sb3.Sb3Agent(source, name)
    if callable(source):
        return FunctionAgent(name or getattr(source, "__name__", type(source).__name__), source)
    raise TwelveError(
        f"agent {name or source!r} must be a name, a twelve.Agent, a MaskablePPO or a function of "
        "(observation, action_mask)"
    )


def _from_name(source: str | os.PathLike[str], setup: Setup) -> Agent:
    """Load the agent that a name or a path stands for. The first kind of name to match wins."""
    game = setup.game.name
    scripted_names = ROSTERS[game].names
    full_name = os.fspath(source)
    name = split_options(source)
    # A Path object can only be a folder or a file, so it matches no keyword.
    keyword = name.stem if isinstance(source, str) else ""

    if keyword in scripted_names:
        name.check_options()
        return ScriptedAgent(full_name, game, scripted_names.index(keyword))
    if keyword == hunter.NAME and game == hunter.Hunter.game:
        name.check_options("fixed")
        return hunter.Hunter(full_name, is_fixed=_flag_option(name, "fixed"))
    if keyword == "ismcts":
        name.check_options("simulations", "turns")
        options = {key: values.as_option(text) for key, text in name.options.items()}
        return SearchAgent(full_name, game, **options)
    if keyword in champions.NAMES:
        return _trained_agent(full_name, name, setup, is_champion=True)
    # Unlike Path's methods, those of os.path do not raise for a name that is too long for a file.
    if name.stem and os.path.isdir(user_path(name.stem)):  # noqa: PTH112
        return _trained_agent(full_name, name, setup, is_champion=False)
    if keyword.startswith(CHAT_PREFIX):
        return shared_remote(full_name, partial(_chat_agent, name))
    if keyword.startswith(SB3_PREFIX):
        return _sb3_agent(full_name, name)
    if os.path.isfile(user_path(name.stem)):  # noqa: PTH113
        raise TwelveError(_advice_on_file(name.stem))
    if is_attribute(keyword):
        return _from_object(_imported_object(full_name, name), full_name)
    allowed = [
        *_built_in_names(game),
        "a run folder",
        "module:attribute",
        f"{SB3_PREFIX}FILE.zip",
        f"{CHAT_PREFIX}MODEL",
    ]
    raise unknown(f"agent for {game}:", name.stem, allowed)


def _trained_agent(full_name: str, name: Name, setup: Setup, is_champion: bool) -> Agent:
    """Load a champion or a run's folder, and add search if the name's options ask for it."""
    stem, options = name
    if is_champion:
        name.check_options("deterministic", "search", "turns", "players")
        folder = champions.folder_of(stem, setup, options.get("players"))
    else:
        name.check_options("deterministic", "search", "turns", "network")
        folder = user_path(stem)
    if not (folder / DESCRIPTION_FILE).is_file():
        raise TwelveError(f"{folder} holds no {DESCRIPTION_FILE}, so it is not a trained agent")
    deterministic = _flag_option(name, "deterministic")
    agent = load_policy(folder, full_name, deterministic, options.get("network"))
    if is_champion and isinstance(agent, Policy):
        agent.edition = champions.version_of(folder) + "/"  # Its identity starts with this.
    return _with_search(agent, name, setup)


def _with_search(agent: Agent, name: Name, setup: Setup) -> Agent:
    """Add search to a policy if the option `search` is true or a number of simulations."""
    simulations = values.as_option(name.options.get("search", "false"))
    if simulations is False:
        if "turns" in name.options:
            raise TwelveError(f"the option turns of agent {agent.name!r} needs search=true")
        return agent
    if not isinstance(agent, Policy):
        raise TwelveError(f"agent {agent.name!r} is no network, so it cannot search")
    if "deterministic" in name.options:
        raise TwelveError(f"agent {agent.name!r} searches, so leave out deterministic")
    agent.check(setup)

    # Search needs a belief, which is a network that guesses the opponents' secrets. A policy that
    # has learned none borrows the champion's.
    belief = agent.learned_belief
    if not belief:
        champion_folder = champions.folder_of(champions.LATEST, Setup(setup.game.name))
        belief = part_of(read_weights(champion_folder))
    if simulations is True:
        simulations = agent.usual_simulations
    turns = values.as_option(name.options.get("turns", "1"))
    return GuidedSearch(agent, belief, simulations, turns)


def _chat_agent(name: Name) -> Remote:
    from twelve.agents.adapters.chat.agent import ChatAgent  # pydantic is slow to import.

    return ChatAgent(name.stem, name.options)


def _sb3_agent(full_name: str, name: Name) -> Agent:
    name.check_options("deterministic", "normalize")
    file = user_path(name.stem.removeprefix(SB3_PREFIX))
    normalize = name.options.get("normalize")
    if normalize:
        normalize = str(user_path(normalize))
    return sb3.Sb3Agent.load(file, full_name, _flag_option(name, "deterministic"), normalize)


def _imported_object(full_name: str, name: Name) -> Any:
    """Import `module:attribute`. A class is called with the name's options as its arguments."""
    attribute = imported(name.stem, "agent")
    if not isinstance(attribute, type):
        name.check_options()
        return attribute
    arguments = {key: _parsed_argument(text) for key, text in name.options.items()}
    try:
        with working_folder_importable():
            return attribute(**arguments)
    except (Exception, SystemExit) as error:
        raise TwelveError(f"cannot load agent {full_name!r}: {error!r}") from error


def _parsed_argument(text: str) -> Any:
    """Convert an option's value to an int, a float or a bool, if it is spelled like one."""
    for convert in (int, float, values.as_flag):
        with suppress(ValueError):
            return convert(text)
    return text


def _flag_option(name: Name, key: str) -> bool:
    """Return an option that is true or false. It is false if the name does not have it."""
    try:
        return values.as_flag(name.options.get(key, "false"))
    except ValueError:
        raise unknown(f"value for {key}:", name.options[key], ("true", "false")) from None


def _advice_on_file(stem: str) -> str:
    """Return the error message for a name that is a file, which says what to name instead."""
    file = user_path(stem)
    if file.suffix != ".zip":
        if file.with_name(DESCRIPTION_FILE).exists():
            return f"{stem} is a part of a trained agent; name its folder, {file.parent}"
        return f"{stem} is a file; name a run's folder, unpacked, or your code as module:attribute"
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        if any(Path(member).name == DESCRIPTION_FILE for member in archive.namelist()):
            return f"{stem} is a zipped run; unzip it, and name its folder"
    return (
        f"{stem} is a zip, which can run code as it loads; if it is a MaskablePPO that you trust, "
        f"name it {SB3_PREFIX}{stem}"
    )
