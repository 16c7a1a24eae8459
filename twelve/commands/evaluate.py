"""Measure an agent's win rate against some opponents.

Each shuffle is played once with the agent in every seat, so that luck falls on all players alike.
"""

from argparse import ArgumentParser, Namespace
from itertools import count
from typing import TYPE_CHECKING, Any

from twelve.commands import common
from twelve.support.errors import TwelveError
from twelve.support.tables import Table

if TYPE_CHECKING:
    from twelve.evaluation.match_results import Match
    from twelve.evaluation.replays import Replay

EXAMPLE = "twelve evaluate brothers champion greedy --compare greedy --until-decided"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    common.add_match_arguments(
        parser,
        agent_help=f"the agent to evaluate: {common.AGENT_FORMS}; or a folder from "
        "`twelve train --seeds`",
        games_help="the number of games (default: 1000); with --precision or --until-decided, the "
        "most to play (default: 1e8)",
    )
    parser.add_argument(
        "--compare",
        metavar="AGENT",
        help="also play this agent in AGENT's place, in the same games, and report the difference",
    )
    common.add_label_argument(parser, "AGENT, and a second time for that of --compare")
    parser.add_argument(
        "--precision",
        type=float,
        metavar="X",
        help="play until the 95%% interval of the win rate, or of the difference with --compare, "
        "is within ± X, as in 0.01",
    )
    parser.add_argument(
        "--until-decided",
        action="store_true",
        help="with --compare, play until it is clear which agent is better, or until the "
        "difference is known to within --precision (default: 0.005)",
    )
    parser.add_argument(
        "--review",
        nargs="?",
        const="champion",
        metavar="REVIEWER",
        help="also report the error rate: the mean chance of winning that a decision gives up "
        "against the choice of this agent (default: champion)",
    )
    parser.add_argument(
        "--out",
        type=common.parse_path,
        metavar="DIR",
        help="store the games in this folder, and play only those that it lacks (default: store "
        "nothing)",
    )
    parser.add_argument(
        "--record",
        type=common.parse_path,
        metavar="DIR",
        help="save each game in this new or empty folder, as a file for `twelve replay`",
    )
    common.add_execution_arguments(parser)


def run(arguments: Namespace) -> None:
    """Play the match, and print its results."""
    common.print_output(arguments, _evaluate)


def _evaluate(arguments: Namespace) -> common.Output:
    from twelve.evaluation.matches import evaluate, match_setup
    from twelve.support.folders import holds_work

    setup = match_setup(arguments.game, **common.game_options(arguments))
    if arguments.record and holds_work(arguments.record):
        raise TwelveError(f"{arguments.record} is not empty; choose another folder for --record")
    game_numbers = count()

    def save(replay: "Replay") -> None:
        replay.save(arguments.record / f"game-{next(game_numbers):06d}.json")

    measured = [name for name in (arguments.agent, arguments.compare) if name is not None]
    agent, *compared = common.labelled(measured, arguments.label)
    match = evaluate(
        arguments.game,
        agent,
        *arguments.opponents,
        games=arguments.games,
        seed=arguments.seed,
        compare=compared[0] if compared else None,
        precision=arguments.precision,
        until_decided=arguments.until_decided,
        review=arguments.review,
        folder=arguments.out,
        on_replay=save if arguments.record else None,
        **common.execution_options(arguments),
        **setup.options,
    )
    document = match.to_json()
    lines = [
        str(setup),
        _agents_table(match, document["results"]),
        f"{match.games} games, {match.mean_turns:.0f} turns on average: {match.truncated} "
        f"truncated, {match.shared_wins} shared wins, {match.no_winner} won by nobody",
        *_comparison_lines(match),
        *_review_lines(match),
        *_training_notices(match),
        *_precision_notices(match, arguments.precision, arguments.until_decided),
    ]
    return common.Output(document, "\n".join(lines))


def _agents_table(match: "Match", results: list[dict[str, Any]]) -> str:
    """Return a table with a row for each agent. `results` supplies the mean points."""
    has_points = match.scores is not None
    # Agents may count things as they play, such as a chat model's calls. Each count gets a column.
    count_names = list(dict.fromkeys(name for counts in match.counts for name in counts))
    header = ["agent", "win rate [95%]", *count_names]
    if has_points:
        header += ["points", "lead"]
    rows: list[list[object]] = []
    for index, name in enumerate(match.names):
        row: list[object] = [name, match.win_rate(index)]
        row += [match.counts[index].get(count_name, "") for count_name in count_names]
        if has_points:
            row.append(f"{results[index]['mean_score']:.1f}")
            row.append(f"{results[index]['mean_margin']:+.1f}")
        row.append(match.identities[index])
        rows.append(row)
    return str(Table([*header, "identity"], rows))


def _comparison_lines(match: "Match") -> list[str]:
    """Return the lines about the agent of `--compare`, and about agents with several seeds."""
    from twelve.agents.notes import counts_in_words

    compared = match.rival
    comparison = match.comparison
    if compared is None or comparison is None:
        return _seed_lines(match)

    name = compared.names[0]
    counts = f" ({counts_in_words(compared.counts[0])})" if compared.counts[0] else ""
    lines = [
        f"{name} in the same seat and deals: {compared.win_rate()}{counts}",
        *_seed_lines(match),
        *_seed_lines(compared),
        f"paired difference: {comparison.difference}",
    ]
    probability = comparison.probability_of_improvement
    if probability is not None:
        lines.append(
            f"probability that a training seed wins more than a seed of {name}: {probability}"
        )
    lines.append(comparison.verdict)
    return lines


def _review_lines(match: "Match") -> list[str]:
    review = match.review
    if review is None:
        return []
    rows = [(match.names[0], f"{review.error_rate:.5f}")]
    if match.rival is not None:
        rows.append((match.rival.names[0], f"{review.compared_error_rate:.5f}"))
        rows.append(("paired difference", f"{review.difference:.5f}"))
    return [
        str(Table(["agent", "error rate [95%]"], rows)),
        "An error rate is the mean chance of winning that a decision gives up against the choice "
        f"of {review.reviewer}. That is the reviewer's opinion, so it enters no verdict.",
        *filter(None, [review.notice]),
    ]


def _seed_lines(match: "Match") -> list[str]:
    """Return a line with each seed's win rate, if the agent is a folder from `train --seeds`."""
    if len(match.runs) == 1:
        return []
    win_rates = " ".join(f"{by_deal.mean():.3f}" for by_deal in match.by_run)
    return [f"{match.names[0]} is the interquartile mean of its seeds: {win_rates}"]


def _training_notices(match: "Match") -> list[str]:
    """Return a line for each agent that was trained with another player count or other rules."""
    trained_at = dict(zip(match.names, match.trained_at, strict=True))
    if match.rival is not None:
        trained_at[match.rival.names[0]] = match.rival.trained_at[0]
    return [f"{name} was trained at {setup}." for name, setup in trained_at.items() if setup]


def _precision_notices(match: "Match", precision: float | None, until_decided: bool) -> list[str]:
    """Return a line if `--games` stopped the match before it reached `--precision`."""
    comparison = match.comparison
    is_decided = until_decided and comparison is not None and comparison.decided
    if precision is None or is_decided:
        return []
    estimate = match.win_rate() if comparison is None else comparison.difference
    half_width = (estimate.high - estimate.low) / 2
    if half_width <= precision:
        return []
    return [f"The games ran out at a precision of {half_width:.4f}."]
