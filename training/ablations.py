"""Ablations: each combination of some keys' values, trained with each seed, against the first."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from twelve.agents.answer_log import ANSWERS_FILE, answers_logged
from twelve.agents.remote import remotes_shared
from twelve.evaluation.comparisons import COLUMNS, compare
from twelve.evaluation.match_results import Match
from twelve.evaluation.matches import evaluate
from twelve.evaluation.results.deals import deals_in
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.training.folder.manifest import read_manifest
from twelve.training.runs import best_policy, load_config, refuse_to_overwrite
from twelve.training.seeds import Method, checked, train_methods

MAX_COMBINATIONS = 1000
_LONGEST_NAME = 120


def combinations(
    source: str | Path, vary: Mapping[str, Sequence[Any]], changes: Sequence[str], **values: Any
) -> list[Method]:
    """Each in a folder that is named after its values, relative to the ablation's."""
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
    methods: list[Method] = []
    for chosen in product(*vary.values()):
        varied = dict(zip(vary, chosen, strict=True))
        try:
            texts = [f"{key}={json.dumps(value)}" for key, value in varied.items()]
        except TypeError as error:
            raise TwelveError(f"a varied value must be plain data or a name: {error}") from error
        config = load_config(source, *changes, *texts, **values)
        for other in (each for each in methods if each.config.model_dump() == config.model_dump()):
            raise TwelveError(f"{_label(other.varied)} and {_label(varied)} are the same config")
        methods.append(Method(config, Path(_folder_name(varied)), varied))
    return methods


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
    on fresh deals, in a field of the first of `evaluation.opponents`, and its comparison.
    """
    folder, found = user_path(folder), combinations(source, vary, changes, **values)
    seeds = [found[0].config.seed] if seeds is None else seeds
    refuse_to_overwrite(folder, resume)
    methods = checked(
        [each._replace(folder=folder / each.folder) for each in found], seeds, workers, ray
    )
    manifest = read_manifest(folder, "ablation")
    with manifest.claim({"varied": sorted(vary)}):
        manifest["config"] = methods[0].config.model_dump(exclude={"seed"})
        manifest.save()
        train_methods(methods, seeds, same_agents, workers, ray, show_progress)
    with answers_logged(folder / ANSWERS_FILE):
        matches = [_match(each, methods[0], seeds, workers, show_progress) for each in methods]
    rows: list[dict[str, Any]] = []
    for method, match in zip(methods, matches, strict=True):
        row = dict(zip(("win_rate", "low", "high"), match.win_rate(), strict=True))
        rows.append({"seeds": len(seeds)} | row)
        if match is not matches[0]:
            names = _label(method.varied), _label(methods[0].varied)
            rows[-1] |= compare(match.by_run, matches[0].by_run, names).to_row()
            if len(seeds) == 1:  # its interval is over deals alone
                rows[-1]["verdict"] = (
                    f"Cannot tell whether {names[0]} or {names[1]} is better from one run of each, "
                    "and more seeds would help most."
                )
    columns = ["seeds", "win_rate", "low", "high", *COLUMNS]
    return pd.DataFrame(rows, [_label(each.varied) for each in methods], columns)


def _match(
    method: Method, first: Method, seeds: Sequence[int], workers: int | None, show_progress: bool
) -> Match:
    """At the combination's own table, on as many deals as the first one has."""
    config, setup = method.config, method.config.setup
    runs = [best_policy(config, method.folder / f"seed-{seed}", f"seed-{seed}") for seed in seeds]
    field = config.agent(first.config.evaluation.opponents[0])
    deals = deals_in(first.config.evaluation.final_games, first.config.setup.players)
    return evaluate(
        config.game,
        runs if len(runs) > 1 else runs[0],
        field,
        games=deals * setup.players,
        seed=first.config.derived_seed(5),
        workers=(workers or core_count()) if config.can_be_sent() else None,
        show_progress=show_progress,
        **setup.rule_options,
    )
