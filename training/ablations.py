"""Ablations: each combination of some keys' values, trained with each seed, against the first."""

import hashlib
import json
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
_LONGEST_NAME = 120


class Combination(NamedTuple):
    """One value for each varied key, and the config that has them."""

    varied: Mapping[str, Any]
    config: TrainConfig


def combinations(
    source: str | Path, vary: Mapping[str, Sequence[Any]], changes: Sequence[str], **values: Any
) -> list[Combination]:
    """Return every combination of the values in `vary`, each with its checked config."""
    set_keys, count = [change.partition("=")[0].strip() for change in changes], 1
    for key, options in vary.items():
        if key in ("seed", "game"):
            raise TwelveError(
                f"{key} cannot be varied; give the seeds, and one game, by themselves"
            )
        if key in set_keys or key.partition(".")[0] in values:
            raise TwelveError(f"{key} is both set and varied; leave one out")
        if isinstance(options, str) or not isinstance(options, Sequence) or not options:
            raise TwelveError(f"{key} needs a list of values to vary, not {options!r}")
        count *= len(options)
    if not vary or count > MAX_COMBINATIONS:
        raise TwelveError(
            f"an ablation takes 1 to {MAX_COMBINATIONS} combinations, not {count * bool(vary)}"
        )
    by_config: dict[str, Combination] = {}
    for chosen in product(*vary.values()):
        varied = dict(zip(vary, chosen, strict=True))
        try:
            texts = [f"{key}={json.dumps(value)}" for key, value in varied.items()]
        except TypeError as error:
            raise TwelveError(f"a varied value must be plain data or a name: {error}") from error
        config = load_config(source, *changes, *texts, **values)
        key = json.dumps(config.model_dump(), sort_keys=True)
        if other := by_config.get(key):
            raise TwelveError(f"{_label(other.varied)} and {_label(varied)} are the same config")
        by_config[key] = Combination(varied, config)
    return list(by_config.values())


def _label(varied: Mapping[str, Any]) -> str:
    return ",".join(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in varied.items())


def _folder_name(varied: Mapping[str, Any]) -> str:
    name = quote(_label(dict(sorted(varied.items()))), safe="=,")
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}-{digest}"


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
    """Train each combination of the values in `vary` with each seed, and compare it with the first.

    `source`, `changes` and `values` are as in `load_config`. Each row has a combination's win rate
    on fresh deals, in a field of the first of `evaluation.opponents`, and its comparison with the
    first row that has the same `setup`, which is the game with its players and options.
    """
    folder = user_path(folder)
    found = combinations(source, vary, changes, **values)
    seeds = [found[0].config.seed] if seeds is None else seeds
    execution = Execution(workers, ray, same_agents, show_progress)
    refuse_to_overwrite(folder, resume)
    methods = [
        load_method(config, folder / _folder_name(varied), seeds, execution, varied)
        for varied, config in found
    ]
    manifest = read_manifest(folder, "ablation")
    with manifest.claim({"varied": sorted(vary)}):
        manifest["config"] = found[0].config.model_dump(exclude={"seed"})
        manifest.save()
        train_methods(methods, seeds, execution)
    with answers_logged(folder / ANSWERS_FILE):
        matches = {_label(m.varied): _match(m, methods[0], seeds, execution) for m in methods}
    return _results_frame(matches, len(seeds))


def _match(method: Method, first: Method, seeds: Sequence[int], execution: Execution) -> Match:
    """Play at the combination's own table, in the first one's field and on as many deals."""
    setup = method.loaded.config.setup
    first_config = first.loaded.config
    runs = [best_policy(method.loaded, method.folder / f"seed-{s}", f"seed-{s}") for s in seeds]
    field_name = first_config.evaluation.opponents[0]
    field = method.loaded.specs.get(field_name) or first.loaded.specs[field_name]
    deals = deals_in(first_config.evaluation.final_games, first_config.setup.players)
    can_be_sent = method.loaded.can_be_sent and field.can_be_sent
    return evaluate(
        setup.game.name,
        runs if len(runs) > 1 else runs[0],
        field.agent,
        games=deals * setup.players,
        seed=first_config.derived_seed(SeedPurpose.ABLATION_REPORT),
        workers=(execution.workers or core_count()) if can_be_sent else None,
        show_progress=execution.show_progress,
        **setup.rule_options,
    )


def _results_frame(matches: Mapping[str, Match], seeds: int) -> pd.DataFrame:
    """Win rates at different setups say nothing about the methods, so those are not compared."""
    first_with_setup: dict[str, str] = {}
    rows = []
    for label, match in matches.items():
        setup = str(match.setup)
        win_rate, low, high = match.win_rate()
        row = {"setup": setup, "seeds": seeds, "win_rate": win_rate, "low": low, "high": high}
        first = first_with_setup.setdefault(setup, label)
        if first != label:
            row |= compare(match.by_run, matches[first].by_run, (label, first)).to_row()
            if seeds == 1:  # Its interval is over deals alone.
                row["verdict"] = (
                    f"Cannot tell whether {label} or {first} is better from one run of each, "
                    "and more seeds would help most."
                )
        rows.append(row)
    columns = ["setup", "seeds", "win_rate", "low", "high", *COLUMNS]
    return pd.DataFrame(rows, list(matches), columns)
