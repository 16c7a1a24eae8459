"""Seat one agent among opponents, with every deal played in every rotation of the seats."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from itertools import count
from typing import Any

from twelve.commands.common import (
    add_lineup_arguments,
    add_set_argument,
    aligned,
    interval,
    path,
    rate,
    whole,
)
from twelve.commands.game_options import game_options
from twelve.support.errors import TwelveError

EXAMPLE = "twelve evaluate brothers champion greedy --compare greedy --games 4000"


def add_arguments(parser: ArgumentParser) -> None:
    add_lineup_arguments(parser)
    parser.add_argument(
        "--compare", metavar="AGENT", help="give the paired difference from this agent"
    )
    parser.add_argument("--record", type=path, metavar="DIR", help="save each game as a replay")
    parser.add_argument("--workers", type=whole, metavar="N", help="default: one for each core")
    parser.add_argument("--json", action="store_true")
    add_set_argument(parser, "a game option, as in max_turns=200")


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr):  # what an agent prints is no result
        report, text = _results(arguments)
    print(json.dumps(report, indent=2) if arguments.json else text)


def _results(arguments: Namespace) -> tuple[dict[str, Any], str]:
    from twelve.agents.specs.loading import agent_for
    from twelve.evaluation.matches import evaluate, match_setup
    from twelve.support.folders import holds_work
    from twelve.support.machine import core_count

    setup = match_setup(arguments.game, **game_options(arguments))
    rival = agent_for(arguments.compare, setup) if arguments.compare else None
    opponents = [agent_for(name, setup) for name in arguments.opponents]
    if arguments.record and holds_work(arguments.record):
        raise TwelveError(f"{arguments.record} is not empty; choose another folder for --record")
    numbers = count()

    def save(replay: Any) -> None:
        replay.save(arguments.record / f"game-{next(numbers):06d}.json")

    shared = {
        "games": arguments.games,
        "seed": arguments.seed,
        "show_progress": True,
        "workers": core_count() if arguments.workers is None else arguments.workers,
        **setup.options,
    }
    on_replay = save if arguments.record else None
    match = evaluate(arguments.game, arguments.agent, *opponents, on_replay=on_replay, **shared)
    report = match.to_json()
    homes = dict(zip(match.names, match.trained_at, strict=True))
    if rival is not None:
        other = evaluate(arguments.game, rival, *opponents, **shared)
        difference = match.gain_over(other)._asdict()
        report["comparison"] = {**other.to_json()["results"][0], "difference": difference}
        homes[rival.name] = other.trained_at[0]
    notes = [f"{name} was trained at {home}." for name, home in homes.items() if home]
    return report, "\n".join([str(setup), *_lines(report), *notes])


def _lines(report: dict[str, Any]) -> list[str]:
    has_points = "mean_score" in report["results"][0]
    rows = [["agent", "win rate [95%]", *["points", "lead"] * has_points, "identity"]]
    for result in report["results"]:
        points = (
            "{mean_score:.1f} {mean_margin:+.1f}".format(**result).split() if has_points else []
        )
        rows.append([result["agent"], rate(result), *points, result["identity"]])
    lines = [
        aligned(rows),
        "{games} games, {mean_turns:.0f} turns on average: {truncated} truncated, "
        "{shared_wins} shared wins, {no_winner} won by nobody".format(**report),
    ]
    if other := report.get("comparison"):
        lines.append(f"{other['agent']} in the same seat and deals: {rate(other)}")
        lines.append(f"paired difference: {interval(**other['difference'])}")
    return lines
