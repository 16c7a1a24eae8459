"""Train a policy, by default with MaskablePPO, and play it against every baseline."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from twelve.commands.common import add_run_arguments, aligned, config_flags, rate, whole
from twelve.support.errors import TwelveError

EXAMPLE = "twelve train labors --steps 2e6 --set ppo.gamma=0.99"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="labors, brothers or a YAML file")
    add_run_arguments(parser)
    parser.add_argument(
        "--seeds", type=whole, nargs="+", metavar="N", help="train each of these seeds"
    )
    parser.add_argument(
        "--ray", metavar="ADDRESS", help="train the seeds on Ray; `local` starts one"
    )


def run(arguments: Namespace) -> None:
    from twelve.support.configuration import assigned_keys
    from twelve.training.folder.places import run_folder
    from twelve.training.runs import load_config, train
    from twelve.training.seeds import train_seeds

    flags = config_flags(arguments, "steps", "seed")
    if arguments.seeds and "seed" in flags.keys() | assigned_keys(arguments.set):
        raise TwelveError("give --seed or --seeds, not both")
    if arguments.ray is not None and not arguments.seeds:
        raise TwelveError("--ray spreads several seeds over a cluster, so it needs --seeds")
    config = load_config(arguments.config, *arguments.set, **flags)
    stem, kind = Path(arguments.config).stem, "seeds" if arguments.seeds else "run"
    with (
        run_folder(arguments.out, stem, config, arguments.resume, kind) as folder,
        redirect_stdout(sys.stderr),  # what Ray or an agent prints is no result
    ):
        print(f"run folder: {folder}")
        if arguments.seeds:
            by_seed = train_seeds(config, arguments.seeds, folder, arguments.resume, arguments.ray)
            runs = {folder / f"seed-{seed}": matches for seed, matches in by_seed.items()}
        else:
            runs = {folder: train(config, folder, arguments.resume)}
    for place, matches in runs.items():
        print(f"{place}: {config.setup}, seats rotated")
        print(_table(matches))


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
