"""Configs from files, with the changes that a user gives."""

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
from twelve.training.config.stored import set_argument, upgraded

_BROUGHT = {"network": ("kind", "width", "arguments"), "lookahead": ("width",)}


def read_config(
    source: str | Path, assignments: Sequence[str], values: dict[str, Any]
) -> TrainConfig:
    mapping = upgraded(read_mapping(source))
    given: dict[str, Any] = {}
    override(given, assignments)
    if (given | values).get("initial_policy"):  # it brings its own network, and needs no warm start
        mapping["warm_start"] = None
        for section, keys in _BROUGHT.items():
            if isinstance(mapping.get(section), dict):
                mapping[section] = {k: v for k, v in mapping[section].items() if k not in keys}
    override(mapping, assignments)
    config = TrainConfig.of(mapping | values, source)
    refuse_stored_code(source, config, [*assignments, *values])
    return with_initial_network(config)


def refuse_stored_code(source: str | Path, config: TrainConfig, changes: Iterable[str]) -> None:
    """The config in a run's folder may be a stranger's, so only the user's `changes` name code."""
    file = user_path(source)
    if not (file.name == "config.yaml" and file.with_name(RUN_FILE).exists()):
        return
    given, arguments = {change.partition("=")[0].strip() for change in changes}, []
    for key in NAMING_KEYS:
        value: Any = config.model_dump()
        for part in key.split("."):
            value = value and value[part]
        names = [value] if isinstance(value, str) else value or []
        is_code = any(may_run_code(name) or is_class_name(name) for name in names)
        if is_code and not given & {key, key.partition(".")[0]}:
            arguments.append(set_argument(key, value))
    if arguments:
        raise TwelveError(
            f"{source} is part of a stored run, whose code is imported only if you name it; if you "
            f"trust that code, add {' '.join(arguments)}"
        )


def with_initial_network(config: TrainConfig) -> TrainConfig:
    """The keys of `network`, or of `lookahead`, default to those of the `initial_policy`."""
    if config.initial_policy is None:
        return config
    initial = named_agent(config, config.initial_policy)
    if config.learner == "lookahead":
        if not isinstance(initial, LookaheadAgent):
            return config  # which the learner refuses
        own = {"width": initial.width, "sharpness": initial.sharpness}
        return config.changed(lookahead=own | config.lookahead.model_dump(exclude_unset=True))
    if (network := neural_agent_in(initial)) is None:
        return config
    given, theirs = config.network.model_dump(exclude_unset=True), network.network.config_keys()
    if given.get("kind", theirs["kind"]) != theirs["kind"]:
        return config
    return config.changed(network=theirs | given)
