"""Train a policy, and then play it against the scripted agents.

The config chooses the learner, which is MaskablePPO by default. --seeds repeats the training with
several seeds, and --vary compares several values of a config key.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from twelve.commands import common
from twelve.support.errors import TwelveError
from twelve.support.tables import Table

EXAMPLE = "twelve train brothers --seeds 0 1 2 --vary ppo.gamma=0.98,0.995"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "config",
        metavar="CONFIG",
        help="a YAML file, or the name of a config in the package, such as labors or brothers",
    )
    common.add_training_arguments(parser)
    parser.add_argument(
        "--seeds",
        type=common.parse_whole,
        nargs="+",
        metavar="N",
        help="train once with each of these seeds, in subfolders seed-N (default: one run)",
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="train with each of these values of a config key, and compare them with the first; "
        "repeat the flag to train every combination of several keys",
    )
    common.add_execution_arguments(
        parser,
        workers_help="with --seeds or --vary, how many runs train at once (default: as many as the "
        "cores allow)",
    )


def run(arguments: Namespace) -> None:
    """Train one run, several seeds or an ablation, and print the results."""
    from twelve.support.configuration import assigned_keys

    has_single_seed = arguments.seed is not None or "seed" in assigned_keys(arguments.set)
    if arguments.seeds and has_single_seed:
        raise TwelveError("give --seed or --seeds, not both")
    has_several_runs = arguments.seeds or arguments.vary
    if common.given_flags(arguments, "ray", "workers") and not has_several_runs:
        raise TwelveError(
            "--ray or --workers spreads several runs, so it needs --seeds or --vary; one run takes "
            "more cores with --set threads=N"
        )
    common.print_output(arguments, _train_ablation if arguments.vary else _train_runs)


def _train_runs(arguments: Namespace) -> common.Output:
    """Train one config, once or with each of `--seeds`."""
    from twelve.training.folder.places import run_folder
    from twelve.training.runs import load_config, policy_step, train
    from twelve.training.seeds import train_seeds

    flags = common.config_flags(arguments, "steps", "seed")
    config = load_config(arguments.config, *arguments.set, **flags)
    folder_name = Path(arguments.config).stem
    folder_kind = "seeds" if arguments.seeds else "run"
    with run_folder(arguments.out, folder_name, config, arguments.resume, folder_kind) as folder:
        print(f"run folder: {folder}")
        if arguments.seeds:
            by_seed = train_seeds(
                config,
                arguments.seeds,
                folder,
                resume=arguments.resume,
                same_agents=arguments.same_agents,
                workers=arguments.workers,
                ray=arguments.ray,
            )
            matches_by_run = {folder / f"seed-{seed}": by_seed[seed] for seed in by_seed}
        else:
            matches = train(config, folder, arguments.resume, same_agents=arguments.same_agents)
            matches_by_run = {folder: matches}

    runs = []
    lines = []
    for run_path, matches in matches_by_run.items():
        step = policy_step(run_path)
        runs.append({"folder": str(run_path), "policy_step": step, "matches": matches})
        lines.append(f"{run_path}: {config.setup}, seats rotated, the policy from step {step}")
        lines.append(_matches_table(matches))
    return common.Output({"runs": runs}, "\n".join(lines))


def _matches_table(matches: list[dict[str, Any]]) -> str:
    """Return a table of a run's final matches, which come as JSON from its results.json."""
    from twelve.evaluation.statistics.intervals import Estimate

    def win_rate(result: dict[str, Any]) -> Estimate:
        return Estimate(result["win_rate"], result["low"], result["high"])

    header = (
        "against",
        "win rate [95%]",
        "each opponent's [95%]",
        "games",
        "truncated",
        "mean turns",
    )
    rows = []
    for match in matches:
        policy, opponent = match["results"]
        rows.append(
            (
                opponent["agent"],
                win_rate(policy),
                win_rate(opponent),
                match["games"],
                match["truncated"],
                round(match["mean_turns"]),
            )
        )
    return str(Table(header, rows))


def _train_ablation(arguments: Namespace) -> common.Output:
    """Train every combination of the values in `--vary`, and compare each with the first."""
    from twelve.evaluation.tournament.report import as_text
    from twelve.training.ablations import combinations, run_ablation
    from twelve.training.folder.places import run_folder

    flags = common.config_flags(arguments, "steps", "seed")
    vary = _varied_values(arguments.vary)
    config = combinations(arguments.config, vary, arguments.set, **flags)[0].config
    folder_name = Path(arguments.config).stem
    with run_folder(arguments.out, folder_name, config, arguments.resume, "ablation") as folder:
        print(f"run folder: {folder}")
        table = run_ablation(
            arguments.config,
            folder,
            vary,
            arguments.seeds,
            changes=arguments.set,
            resume=arguments.resume,
            same_agents=arguments.same_agents,
            workers=arguments.workers,
            ray=arguments.ray,
            **flags,
        )
    rows = json.loads(table.reset_index(names="combination").to_json(orient="records"))
    heading = (
        f"{folder}: win rates in a field of {config.evaluation.opponents[0]}, and differences from "
        "the first row with the same setup, with 95% intervals"
    )
    document = {"folder": str(folder), "combinations": rows}
    return common.Output(document, f"{heading}\n{as_text(table, 'settings')}")


def _varied_values(texts: list[str]) -> dict[str, Any]:
    """Parse each `KEY=A,B` of `--vary`, and return the list of values for each key."""
    from twelve.support.configuration import parse_yaml

    vary = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not key or not values or key in vary:
            raise TwelveError(f"--vary takes KEY=A,B, once for each key, not {text!r}")
        vary[key] = parse_yaml(f"[{values}]", f"--vary {key}")
    return vary
