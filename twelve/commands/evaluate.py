"""Seat one agent among opponents, with every deal played in every rotation of the seats."""

from argparse import ArgumentParser, Namespace
from itertools import count
from typing import Any

from twelve.commands import common
from twelve.commands.common import aligned, interval, rate
from twelve.support.errors import TwelveError

EXAMPLE = "twelve evaluate brothers champion greedy --compare greedy --until-decided"


def add_arguments(parser: ArgumentParser) -> None:
    common.add_lineup_arguments(parser)
    add = parser.add_argument
    add("--compare", metavar="AGENT", help="give the difference from this agent or folder of seeds")
    add("--precision", type=float, metavar="X", help="play until the interval is ± X")
    add("--until-decided", action="store_true", help="play until the difference has a sure sign")
    add("--out", type=common.path, metavar="DIR", help="store the games, and play only new ones")
    add("--record", type=common.path, metavar="DIR", help="save each game as a replay")
    common.add_set_argument(parser, "a game option, as in max_turns=200")
    common.add_work_arguments(parser)


def run(arguments: Namespace) -> None:
    common.report(arguments, _results)


def _results(arguments: Namespace) -> tuple[Any, str]:
    from twelve.evaluation.matches import evaluate, match_setup
    from twelve.support.folders import holds_work

    setup, numbers = match_setup(arguments.game, **common.game_options(arguments)), count()
    if arguments.record and holds_work(arguments.record):
        raise TwelveError(f"{arguments.record} is not empty; choose another folder for --record")

    def save(replay: Any) -> None:
        replay.save(arguments.record / f"game-{next(numbers):06d}.json")

    match = evaluate(
        arguments.game,
        arguments.agent,
        *arguments.opponents,
        folder=arguments.out,
        on_replay=save if arguments.record else None,
        **common.given(arguments, "games", "seed", "compare", "precision", "until_decided"),
        **common.work(arguments),
        **setup.options,
    )
    report, homes = match.to_json(), dict(zip(match.names, match.trained_at, strict=True))
    homes |= {match.rival.names[0]: match.rival.trained_at[0]} if match.rival else {}
    notes = [f"{name} was trained at {home}." for name, home in homes.items() if home]
    _, low, high = match.comparison.difference if match.comparison else match.win_rate()
    is_decided = arguments.until_decided and report["comparison"]["decided"]
    if arguments.precision and high - low > 2 * arguments.precision and not is_decided:
        notes.append(f"The games ran out at a precision of {(high - low) / 2:.4f}.")
    return report, "\n".join([str(setup), *_lines(report), *notes])


def _lines(report: dict[str, Any]) -> list[str]:
    from twelve.agents.notes import counts_in_words

    has_points = "mean_score" in report["results"][0]
    counted = {name: None for result in report["results"] for name in result.get("counts", ())}
    rows = [["agent", "win rate [95%]", *counted, *["points", "lead"] * has_points, "identity"]]
    for result in report["results"]:
        points = (
            "{mean_score:.1f} {mean_margin:+.1f}".format(**result).split() if has_points else []
        )
        counts = [result.get("counts", {}).get(name, "") for name in counted]
        rows.append([result["agent"], rate(result), *counts, *points, result["identity"]])
    lines = [
        aligned(rows),
        "{games} games, {mean_turns:.0f} turns on average: {truncated} truncated, "
        "{shared_wins} shared wins, {no_winner} won by nobody".format(**report),
    ]
    other = report.get("comparison", {})
    if other:
        beside = f" ({counts_in_words(other['counts'])})" if "counts" in other else ""
        lines.append(f"{other['agent']} in the same seat and deals: {rate(other)}{beside}")
    for method in (each for each in (report["results"][0], other) if "seeds" in each):
        rates = " ".join(f"{run['win_rate']:.3f}" for run in method["seeds"])
        lines.append(f"{method['agent']} is the interquartile mean of its seeds: {rates}")
    if other:
        lines.append(f"paired difference: {interval(**other['difference'])}")
        if chance := other.get("probability_of_improvement"):
            lines.append(
                f"probability that a run beats one of {other['agent']}: {interval(**chance)}"
            )
        lines.append(other["verdict"])
    return lines
