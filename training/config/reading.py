"""Reading a config from a YAML file, with the changes that a user gives.

A config's `initial_policy` is a trained agent whose weights training starts from. Its `warm_start`
is a phase of imitating a teacher. Its `network` or `lookahead` section describes the model,
depending on the learning algorithm.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from twelve.agents.search.lookahead import LookaheadAgent, neural_agent_in
from twelve.agents.specs.names import may_run_code
from twelve.support.configuration import override, read_mapping
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.run_files import RUN_FILE
from twelve.support.user_code import is_class_name
from twelve.training.config.loading import named_agent
from twelve.training.config.schema import NAMING_KEYS, TrainConfig
from twelve.training.config.stored import CONFIG_FILE, set_argument, upgraded

# The keys in each section that the weights of an initial policy determine.
_MODEL_KEYS = {"network": ("kind", "width", "arguments"), "lookahead": ("width",)}


def read_config(
    source: str | Path, assignments: Sequence[str], values: dict[str, Any]
) -> TrainConfig:
    """Read a config, apply the `key=value` assignments, then set the top-level keys in `values`."""
    mapping = upgraded(read_mapping(source))
    changes: dict[str, Any] = {}
    override(changes, assignments)
    if (changes | values).get("initial_policy"):
        _drop_start_and_model(mapping)
    override(mapping, assignments)
    config = TrainConfig.of(mapping | values, source)
    refuse_stored_code(source, config, [*assignments, *values])
    return with_initial_network(config)


def _drop_start_and_model(mapping: dict[str, Any]) -> None:
    """Remove what an initial policy replaces. It has its own network, and needs no warm start."""
    mapping["warm_start"] = None
    for name, model_keys in _MODEL_KEYS.items():
        section = mapping.get(name)
        if isinstance(section, dict):
            mapping[name] = {key: section[key] for key in section if key not in model_keys}


def refuse_stored_code(source: str | Path, config: TrainConfig, changes: Iterable[str]) -> None:
    """Refuse a stored run's config.yaml if it names Python code that the user has not named.

    The run may come from someone else, and importing code executes it. So the user has to name that
    code again among the changes.

    Args:
        source: The file that the config was read from.
        config: The config, with the user's changes.
        changes: Those changes, as keys or as `key=value` texts.

    Raises:
        TwelveError: If there is such code. The message gives the arguments to add.
    """
    file = user_path(source)
    if file.name != CONFIG_FILE or not file.with_name(RUN_FILE).exists():
        return
    changed_keys = {change.partition("=")[0].strip() for change in changes}
    mapping = config.model_dump()
    arguments = []
    for key in NAMING_KEYS:
        section = key.partition(".")[0]
        value = _value_at(mapping, key)
        if _names_code(value) and key not in changed_keys and section not in changed_keys:
            arguments.append(set_argument(key, value))
    if arguments:
        raise TwelveError(
            f"{source} is part of a stored run, whose code is imported only if you name it; if you "
            f"trust that code, add {' '.join(arguments)}"
        )


def _value_at(mapping: dict[str, Any], dotted_key: str) -> Any:
    """Return the value of a key such as `warm_start.teacher`, or None if its section is off."""
    value: Any = mapping
    for key in dotted_key.split("."):
        if value is None:
            return None
        value = value[key]
    return value


def _names_code(value: str | Iterable[str] | None) -> bool:
    if value is None:
        return False
    names = [value] if isinstance(value, str) else value
    return any(may_run_code(name) or is_class_name(name) for name in names)


def with_initial_network(config: TrainConfig) -> TrainConfig:
    """Fill the unset keys of `network`, or of `lookahead`, from the config's `initial_policy`.

    If that policy does not suit the config, nothing changes, and the learner refuses it later.
    """
    if config.initial_policy is None:
        return config
    initial = named_agent(config, config.initial_policy)
    if config.trained_section == "lookahead":
        if not isinstance(initial, LookaheadAgent):
            return config
        inherited = {"width": initial.width, "sharpness": initial.sharpness}
        return config.changed(lookahead=inherited | config.lookahead.model_dump(exclude_unset=True))

    neural_agent = neural_agent_in(initial)
    if neural_agent is None:
        return config
    inherited = neural_agent.network.config_keys()
    merged = inherited | config.network.model_dump(exclude_unset=True, exclude_none=True)
    return config.changed(network=merged) if merged["kind"] == inherited["kind"] else config
