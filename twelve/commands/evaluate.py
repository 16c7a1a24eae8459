"""Seat one agent among opponents, with every deal played in every rotation of the seats."""

import json
from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path
from typing import Any

from twelve.commands.common import (
    add_set_argument,
    add_table_arguments,
    aligned,
    interval,
    rate,
    whole,
)
from twelve.support.errors import TwelveError

EXAMPLE = "twelve evaluate brothers champion greedy --compare greedy --games 4000"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("agent", metavar="AGENT", help="a name, a run folder or module:attribute")
    parser.add_argument(
        "opponents", metavar="OPPONENT", nargs="+", help="they fill the other seats"
    )
    parser.add_argument("--games", type=whole, default=1000, metavar="N", help="default: 1000")
    parser.add_argument("--seed", type=whole, default=0, metavar="N")
    parser.add_argument(
        "--compare", metavar="AGENT", help="give the paired difference from this agent"
    )
    parser.add_argument("--record", type=Path, metavar="DIR", help="save each game as a replay")
    parser.add_argument("--json", action="store_true")
    add_set_argument(parser, "a game option, as in max_turns=200")


def run(arguments: Namespace) -> None:
    from twelve.agents.loading import agent_for
    from twelve.envs.options import Setup
    from twelve.evaluation.matches import evaluate
    from twelve.support.configuration import override
    from twelve.support.folders import holds_work

    options: dict[str, Any] = {"players": arguments.players}
    override(options, arguments.set)
    setup = Setup(arguments.game, **options)
    rival = agent_for(arguments.compare, setup) if arguments.compare else None
    if arguments.record and holds_work(arguments.record):
        raise TwelveError(f"{arguments.record} is not empty; choose another folder for --record")
    numbers = count()

    def save(replay: Any) -> None:
        replay.save(arguments.record / f"game-{next(numbers):06d}.json")

    shared = {
        "games": arguments.games,
        "seed": arguments.seed,
        "show_progress": True,
        **setup.rule_options,
    }
    on_replay = save if arguments.record else None
    match = evaluate(
        arguments.game, arguments.agent, *arguments.opponents, on_replay=on_replay, **shared
    )
    report = match.to_json()
    if rival is not None:
        other = evaluate(arguments.game, rival, *arguments.opponents, **shared)
        difference = match.gain_over(other)._asdict()
        report["comparison"] = {**other.to_json()["results"][0], "difference": difference}
    print(json.dumps(report, indent=2) if arguments.json else _text(report))


def _text(report: dict[str, Any]) -> str:
    rows = [(result["agent"], rate(result)) for result in report["results"]]
    lines = [
        aligned([("agent", "win rate [95%]"), *rows]),
        "{games} games, {mean_turns:.0f} turns on average: {truncated} truncated, "
        "{shared_wins} shared wins, {no_winner} won by nobody".format(**report),
    ]
    if other := report.get("comparison"):
        lines.append(f"{other['agent']} in the same seat and deals: {rate(other)}")
        lines.append(f"paired difference: {interval(**other['difference'])}")
    return "\n".join(lines)
