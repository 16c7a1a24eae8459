"""The agent in a trained folder. Only a class that the user names is ever imported."""

from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.base import Agent
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import read_description, read_weights
from twelve.agents.search import lookahead
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.process import process_state_restored
from twelve.support.user_code import imported_class, is_class_name


def load_policy(folder: Path, name: str, deterministic: bool, network: str | None) -> Agent:
    """`network` is the user's word for the class, and the stored name is only a hint."""
    description, setup = read_description(folder, name)
    agent = _described_agent(folder, description, setup, name, deterministic, network)
    agent._loaded_from = folder.resolve(), description
    return agent


def _described_agent(
    folder: Path,
    description: dict[str, Any],
    setup: Setup,
    name: str,
    deterministic: bool,
    network: str | None,
) -> Agent:
    if not is_class_name(stored := description.get("network")):
        if network is not None:
            raise TwelveError(f"{folder} holds a built-in network, so leave out network={network}")
        if stored == lookahead.KIND:
            return lookahead.LookaheadAgent.load(folder, name, deterministic)
        return _with_shaping(NeuralAgent.load(folder, name, deterministic), description, folder)
    if network is None:
        raise TwelveError(
            f"{folder} was trained with a class of its author's, which is imported only if you "
            f"name it; if you trust that code, name the agent {name}:network={stored}"
        )
    with process_state_restored():
        kind, weights = imported_class(network, "network"), read_weights(folder)
        if issubclass(kind, Agent):
            return _built_from(kind, weights, name, deterministic)
        from twelve.agents.neural.own import ModuleAgent, OwnNetwork  # torch is slow to import
    try:
        arguments, answers = dict(description["arguments"]), np.array(description["answers"], float)
    except (KeyError, TypeError, ValueError) as error:
        raise TwelveError(f"the policy in {folder} is not a torch network's: {error!r}") from error
    agent = ModuleAgent(name, OwnNetwork(network, kind, arguments, setup), weights, deterministic)
    agent.check_answers(answers)
    return _with_shaping(agent, description, folder)


def _with_shaping(agent: NeuralAgent, description: dict[str, Any], folder: Path) -> NeuralAgent:
    """The first release did not store it."""
    shaping = description.get("shaping", agent.shaping)
    if not isinstance(shaping, int | float) or not 0 <= shaping < np.inf:
        raise TwelveError(f"the policy in {folder} is damaged: its shaping is {shaping!r}")
    agent.shaping = float(shaping)
    return agent


def _built_from(kind: Any, weights: Any, name: str, deterministic: bool) -> Agent:
    if deterministic:
        raise TwelveError(f"agent {name!r} is no torch network, and so cannot be deterministic")
    try:
        agent: Agent = kind(weights)
    except Exception as error:
        raise TwelveError(f"cannot load agent {name!r}: {error!r}") from error
    agent.name = name
    return agent
