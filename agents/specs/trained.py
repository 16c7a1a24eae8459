"""Loading the trained agent in a folder, whatever kind its policy.json describes.

The folder may come from an untrusted source, so nothing that it names is ever imported. If the
agent needs a class that its author wrote, the user must name that class.
"""

from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.base import Agent
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays, read_description, read_weights
from twelve.agents.search import lookahead
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.process import process_state_restored
from twelve.support.user_code import imported_class, is_class_name


def load_policy(folder: Path, name: str, deterministic: bool, network: str | None) -> Agent:
    """Load the trained agent in `folder`.

    Args:
        folder: The folder with policy.json and policy.safetensors.
        name: What results and errors call the agent.
        deterministic: Whether it takes its likeliest action instead of sampling.
        network: The `module:Class` that the user has named, if any. It need not be the stored
            name, since the class may have been moved.

    Raises:
        TwelveError: If the files are damaged, or `network` is missing, needless or does not fit.
    """
    description, setup = read_description(folder, name)
    stored_network = description.get("network")
    if not is_class_name(stored_network):
        if network is not None:
            raise TwelveError(f"{folder} holds a built-in network, so leave out network={network}")
        agent = _load_built_in(folder, description, name, deterministic)
    elif network is None:
        raise TwelveError(
            f"{folder} was trained with a class of its author's, which is imported only if you "
            f"name it; if you trust that code, name the agent {name}:network={stored_network}"
        )
    else:
        agent = _load_with_class(folder, description, setup, name, deterministic, network)
    agent._loaded_from = folder.resolve(), description
    return agent


def _load_built_in(
    folder: Path, description: dict[str, Any], name: str, deterministic: bool
) -> Agent:
    if description.get("network") == lookahead.KIND:
        return lookahead.LookaheadAgent.load(folder, name, deterministic)
    agent = NeuralAgent.load(folder, name, deterministic)
    agent.shaping = _stored_shaping(description, folder)
    return agent


def _load_with_class(
    folder: Path,
    description: dict[str, Any],
    setup: Setup,
    name: str,
    deterministic: bool,
    class_name: str,
) -> Agent:
    """Load with a user's class, which is a torch module or an `Agent` that takes the weights."""
    with process_state_restored():
        user_class = imported_class(class_name, "network")
        weights = read_weights(folder)
        if issubclass(user_class, Agent):
            return _agent_from_weights(user_class, weights, name, deterministic)
        from twelve.agents.neural.own import ModuleAgent, OwnNetwork  # Torch is slow to import.
    try:
        arguments = dict(description["arguments"])
        answers = np.array(description["answers"], float)
    except (KeyError, TypeError, ValueError) as error:
        raise TwelveError(f"the policy in {folder} is not a torch network's: {error!r}") from error
    network = OwnNetwork(class_name, user_class, arguments)
    agent = ModuleAgent(name, setup, network, weights, deterministic)
    agent.check_answers(answers)
    agent.shaping = _stored_shaping(description, folder)
    return agent


def _stored_shaping(description: dict[str, Any], folder: Path) -> float:
    """Return the dense reward's weight in training, or the default if policy.json has none."""
    shaping = description.get("shaping", NeuralAgent.shaping)
    if not isinstance(shaping, int | float) or not 0 <= shaping < np.inf:
        raise TwelveError(f"the policy in {folder} is damaged: its shaping is {shaping!r}")
    return float(shaping)


def _agent_from_weights(agent_class: Any, weights: Arrays, name: str, deterministic: bool) -> Agent:
    if deterministic:
        raise TwelveError(
            f"agent {name!r} is not a torch network, so it cannot be deterministic; leave that "
            "option out"
        )
    try:
        agent: Agent = agent_class(weights)
    except Exception as error:
        raise TwelveError(f"cannot load agent {name!r}: {error!r}") from error
    agent.name = name
    return agent
