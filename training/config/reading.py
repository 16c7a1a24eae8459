"""Configs from files, with the changes that a user gives."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from twelve.agents.search.lookahead import LookaheadAgent, network_in
from twelve.agents.specs.names import names_code
from twelve.support.configuration import SHIPPED, assigned_keys, override, read_mapping
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.run_files import RUN_FILE
from twelve.support.user_code import is_class_name
from twelve.training.config.objects import NAMING_KEYS
from twelve.training.config.schema import TrainConfig
from twelve.training.config.stored import set_argument, upgraded


def load_config(source: str | Path, *assignments: str, **values: Any) -> TrainConfig:
    """A YAML file or a shipped config's name, changed by `key=value` texts and then by `values`.

    Where a key names an agent or a class, `values` may hold the object itself. An `initial_policy`
    among the changes takes the place of the file's warm start.
    """
    changed = assigned_keys(assignments) | values.keys()
    is_retuned = changed & {"network", "initial_policy"} and not user_path(source).is_file()
    mapping = upgraded(read_mapping(steady_config(source) if is_retuned else source))
    override(mapping, assignments)
    mapping |= values
    if "initial_policy" in changed and "warm_start" not in changed and mapping["initial_policy"]:
        mapping["warm_start"] = None
    config = TrainConfig.of(mapping, source)
    refuse_stored_code(source, config, [*assignments, *values])
    return with_initial_network(config)


def steady_config(name: str | Path) -> str | Path:
    """A shipped config that is tuned to its own network and start has a slower twin for others."""
    twin = SHIPPED / f"{name}-steady.yaml"
    return twin if twin.is_file() else name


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
        is_code = any(names_code(name) or is_class_name(name) for name in names)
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
    initial = config.agent(config.initial_policy)
    if config.learner == "lookahead":
        if not isinstance(initial, LookaheadAgent):
            return config  # which the learner refuses
        own = {"width": initial.width, "sharpness": initial.sharpness}
        return config.changed(lookahead=own | config.lookahead.model_dump(exclude_unset=True))
    if (network := network_in(initial)) is None:
        return config
    given, theirs = config.network.model_dump(exclude_unset=True), network.network_keys()
    if given.get("kind", theirs["kind"]) != theirs["kind"]:
        return config
    return config.changed(network=theirs | given)
