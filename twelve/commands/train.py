"""Train a policy, by default with MaskablePPO, and play it against the baselines."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from twelve.commands import common
from twelve.commands.common import aligned, rate
from twelve.support.errors import TwelveError

EXAMPLE = "twelve train brothers --seeds 0 1 2 --vary ppo.gamma=0.98,0.995"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", metavar="CONFIG", help="labors, brothers or a YAML file")
    common.add_run_arguments(parser)
    add("--seeds", type=common.whole, nargs="+", metavar="N", help="train each of these seeds")
    add("--vary", action="append", default=[], metavar="KEY=A,B", help="train each of these values")
    common.add_work_arguments(parser)


def run(arguments: Namespace) -> None:
    from twelve.support.configuration import assigned_keys

    if arguments.seeds and (arguments.seed is not None or "seed" in assigned_keys(arguments.set)):
        raise TwelveError("give --seed or --seeds, not both")
    if common.given(arguments, "ray", "workers") and not (arguments.seeds or arguments.vary):
        raise TwelveError(
            "--ray or --workers spreads several runs, so it needs --seeds or --vary; one run takes "
            "more cores with --set threads=N"
        )
    common.report(arguments, _ablation if arguments.vary else _runs)


def _terms(arguments: Namespace) -> dict[str, Any]:
    return common.given(arguments, "resume", "same_agents", "workers", "ray")


def _runs(arguments: Namespace) -> tuple[Any, str]:
    from twelve.training.folder.places import run_folder
    from twelve.training.runs import load_config, policy_step, train
    from twelve.training.seeds import train_seeds

    flags = common.config_flags(arguments, "steps", "seed")
    config = load_config(arguments.config, *arguments.set, **flags)
    stem, kind = Path(arguments.config).stem, "seeds" if arguments.seeds else "run"
    with run_folder(arguments.out, stem, config, arguments.resume, kind) as folder:
        print(f"run folder: {folder}")
        if arguments.seeds:
            by_seed = train_seeds(config, arguments.seeds, folder, **_terms(arguments))
            runs = {folder / f"seed-{seed}": matches for seed, matches in by_seed.items()}
        else:
            runs = {folder: train(config, folder, **_terms(arguments))}
    reports = [
        {"folder": str(place), "policy_step": policy_step(place), "matches": matches}
        for place, matches in runs.items()
    ]
    texts = [
        f"{place}: {config.setup}, seats rotated, the policy from step {each['policy_step']}\n"
        + _table(runs[place])
        for place, each in zip(runs, reports, strict=True)
    ]
    return {"runs": reports}, "\n".join(texts)


def _ablation(arguments: Namespace) -> tuple[Any, str]:
    from twelve.evaluation.tournament.standings import as_text
    from twelve.support.configuration import parse_yaml
    from twelve.training.ablations import combinations, run_ablation
    from twelve.training.folder.places import run_folder

    vary, flags = {}, common.config_flags(arguments, "steps", "seed")
    for text in arguments.vary:
        key, _, values = (part.strip() for part in text.partition("="))
        if not key or not values or key in vary:
            raise TwelveError(f"--vary takes KEY=A,B, once for each key, not {text!r}")
        vary[key] = parse_yaml(f"[{values}]", f"--vary {key}")
    first = combinations(arguments.config, vary, arguments.set, **flags)[0].config
    stem, terms = Path(arguments.config).stem, _terms(arguments) | flags
    with run_folder(arguments.out, stem, first, arguments.resume, "ablation") as folder:
        print(f"run folder: {folder}")
        table = run_ablation(
            arguments.config, folder, vary, arguments.seeds, changes=arguments.set, **terms
        )
    rows = json.loads(table.reset_index(names="combination").to_json(orient="records"))
    heading = (
        f"{folder}: win rates in a field of {first.evaluation.opponents[0]}, and differences from "
        "the first row with the same setup, with 95% intervals"
    )
    return {"folder": str(folder), "combinations": rows}, f"{heading}\n{as_text(table)}"


def _table(matches: list[dict[str, Any]]) -> str:
    header = ("against", "win rate [95%]", "each opponent's", "games", "truncated", "mean turns")
    rows = [
        (
            m["results"][1]["agent"],
            *map(rate, m["results"]),
            m["games"],
            m["truncated"],
            round(m["mean_turns"]),
        )
        for m in matches
    ]
    return aligned([header, *rows])
