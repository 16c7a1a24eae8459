"""Ablations: training every combination of some config values, and comparing each with the first.

Each combination is trained with every seed, in a subfolder that is named after its values.
"""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd

from twelve.agents.answer_log import ANSWERS_FILE, answers_logged
from twelve.agents.remote import remotes_shared
from twelve.evaluation.comparisons import COLUMNS, compare
from twelve.evaluation.match_results import Match
from twelve.evaluation.matches import evaluate
from twelve.evaluation.results.deals import deals_in
from twelve.support.errors import TwelveError
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.folder.manifest import read_manifest
from twelve.training.runs import best_policy, load_config, refuse_to_overwrite
from twelve.training.seeds import Method, load_method, train_methods

MAX_COMBINATIONS = 1000
_MAX_FOLDER_NAME = 120  # A longer name is cut here, and a digest of the whole is added.


@remotes_shared()
def run_ablation(
    source: str | Path,
    folder: str | Path,
    vary: Mapping[str, Sequence[Any]],
    seeds: Sequence[int] | None = None,
    *,
    changes: Sequence[str] = (),
    resume: bool = False,
    same_agents: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = True,
    **values: Any,
) -> pd.DataFrame:
    """Train each combination of some config values with each seed, and compare it with the first.

    Args:
        source: A YAML file, or the name of a shipped config, as in `load_config`.
        folder: The folder for all of the runs.
        vary: For each key to vary, such as "ppo.gamma", a list of its values.
        seeds: The seeds to train each combination with. By default, only the config's own.
        changes: `key=value` texts that apply to every combination, as in `load_config`.
        resume: Whether to go on with the ablation that is in `folder`.
        same_agents: Resume even if an agent in the config now plays differently in the test games
            that were recorded when training began.
        workers: The number of processes that train and play. By default, all cores are used.
        ray: The address of a Ray cluster to train on, or "local".
        show_progress: Whether to show progress bars.
        **values: Whole top-level keys that apply to every combination, as in `load_config`.

    Returns:
        A row for each combination. `win_rate`, with its 95% interval `low` and `high`, is measured
        on fresh games with the first of `evaluation.opponents` in all the other seats. `setup` is
        the game with its player count and options. The remaining columns compare the row with the
        first one that has the same setup.

    Raises:
        TwelveError: If a combination is invalid, two are the same config, or a key is both varied
            and set. All of that is checked before anything trains.

    Example:
        >>> vary = {"ppo.gamma": [0.98, 0.995]}
        >>> print(twelve.run_ablation("brothers", "runs/gamma", vary, seeds=[0, 1, 2]))
    """
    folder = user_path(folder)
    grid = combinations(source, vary, changes, **values)
    first_config = grid[0].config
    if seeds is None:
        seeds = [first_config.seed]
    execution = Execution(workers, ray, same_agents, show_progress)
    refuse_to_overwrite(folder, resume)
    methods = [
        load_method(config, folder / _folder_name(varied), seeds, execution, varied)
        for varied, config in grid
    ]
    manifest = read_manifest(folder, "ablation")
    with manifest.claim({"varied": sorted(vary)}):
        manifest["config"] = first_config.model_dump(exclude={"seed"})
        manifest.save()
        train_methods(methods, seeds, execution)
    matches = {}
    with answers_logged(folder / ANSWERS_FILE):
        for method in methods:
            matches[_label(method.varied)] = _play_match(method, methods[0], seeds, execution)
    return _results_frame(matches, len(seeds))


class Combination(NamedTuple):
    """One value for each varied key, and the config that has them."""

    varied: Mapping[str, Any]
    config: TrainConfig


def combinations(
    source: str | Path, vary: Mapping[str, Sequence[Any]], changes: Sequence[str], **values: Any
) -> list[Combination]:
    """Return every combination with its checked config. The arguments are `run_ablation`'s."""
    _check_varied_keys(vary, changes, values)
    by_config: dict[str, Combination] = {}
    for chosen in product(*vary.values()):
        varied = dict(zip(vary, chosen, strict=True))
        try:
            assignments = [f"{key}={json.dumps(value)}" for key, value in varied.items()]
        except TypeError as error:
            raise TwelveError(f"a varied value must be plain data or a name: {error}") from error
        config = load_config(source, *changes, *assignments, **values)
        config_text = json.dumps(config.model_dump(), sort_keys=True)
        if config_text in by_config:
            earlier = by_config[config_text].varied
            raise TwelveError(f"{_label(earlier)} and {_label(varied)} are the same config")
        by_config[config_text] = Combination(varied, config)
    return list(by_config.values())


def _check_varied_keys(
    vary: Mapping[str, Sequence[Any]], changes: Sequence[str], values: Mapping[str, Any]
) -> None:
    changed_keys = [change.partition("=")[0].strip() for change in changes]
    for key, choices in vary.items():
        if key in ("seed", "game"):
            raise TwelveError(
                f"{key} cannot be varied; an ablation has one game, and takes its seeds from "
                "--seeds (in Python, seeds)"
            )
        section = key.partition(".")[0]
        if key in changed_keys or section in values:
            raise TwelveError(f"{key} is both set and varied; leave one out")
        if isinstance(choices, str) or not isinstance(choices, Sequence) or not choices:
            raise TwelveError(f"{key} needs a list of values to vary, not {choices!r}")
    count = math.prod(map(len, vary.values())) if vary else 0
    if not 1 <= count <= MAX_COMBINATIONS:
        raise TwelveError(f"an ablation takes 1 to {MAX_COMBINATIONS} combinations, not {count}")


def _label(varied: Mapping[str, Any]) -> str:
    """Return a combination as a text, such as `ppo.gamma=0.9,players=3`."""
    assignments = []
    for key, value in varied.items():
        text = value if isinstance(value, str) else json.dumps(value)
        assignments.append(f"{key}={text}")
    return ",".join(assignments)


def _folder_name(varied: Mapping[str, Any]) -> str:
    name = quote(_label(dict(sorted(varied.items()))), safe="=,")
    if len(name) <= _MAX_FOLDER_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{name[:_MAX_FOLDER_NAME]}-{digest}"


def _play_match(method: Method, first: Method, seeds: Sequence[int], execution: Execution) -> Match:
    """Evaluate a combination's trained policies, with its own player count and game options.

    The opponent, the seed and the number of deals come from the `first` combination, so that all
    rows are measured alike. A deal is one shuffle, which is played once from each seat.
    """
    setup = method.loaded.config.setup
    first_config = first.loaded.config
    names = [f"seed-{seed}" for seed in seeds]
    runs = [best_policy(method.loaded, method.folder / name, name) for name in names]
    opponent_name = first_config.evaluation.opponents[0]
    opponent = method.loaded.specs.get(opponent_name) or first.loaded.specs[opponent_name]
    deals = deals_in(first_config.evaluation.final_games, first_config.setup.players)
    workers = None
    if method.loaded.can_be_sent and opponent.can_be_sent:
        workers = execution.workers or core_count()
    return evaluate(
        setup.game.name,
        runs if len(runs) > 1 else runs[0],
        opponent.agent,
        games=deals * setup.players,
        seed=first_config.derived_seed(SeedPurpose.ABLATION_REPORT),
        workers=workers,
        show_progress=execution.show_progress,
        **setup.rule_options,
    )


def _results_frame(matches: Mapping[str, Match], seed_count: int) -> pd.DataFrame:
    """Return a row for each match, compared with the first match that has the same setup.

    Win rates in different setups say nothing about which config is better.
    """
    first_with_setup: dict[str, str] = {}
    rows = []
    for label, match in matches.items():
        setup = str(match.setup)
        win_rate, low, high = match.win_rate()
        row = {"setup": setup, "seeds": seed_count, "win_rate": win_rate, "low": low, "high": high}
        first = first_with_setup.setdefault(setup, label)
        if first != label:
            row |= compare(match.by_run, matches[first].by_run, (label, first)).to_row()
            if seed_count == 1:  # The interval then covers the luck of the games, not of training.
                row["verdict"] = (
                    f"Cannot tell whether {label} or {first} is better from one run of each, "
                    "and more seeds would help most."
                )
        rows.append(row)
    columns = ["setup", "seeds", "win_rate", "low", "high", *COLUMNS]
    return pd.DataFrame(rows, index=list(matches), columns=columns)
