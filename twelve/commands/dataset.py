"""Play many games, and write every decision in them to Parquet files.

What the deciding player knew and what was hidden from it go into separate folders. Repeating the
command writes only what is missing.
"""

from argparse import ArgumentParser, Namespace

from twelve.commands import common

EXAMPLE = "twelve dataset brothers champion greedy --games 10000 --out data/champion"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    common.add_match_arguments(
        parser,
        agent_help=f"the agent that takes one seat: {common.AGENT_FORMS}",
        games_help="the number of games to play (default: 1000)",
    )
    parser.add_argument(
        "--out",
        type=common.parse_path,
        metavar="DIR",
        required=True,
        help="the folder to write the dataset in (required)",
    )
    common.add_execution_arguments(parser, has_ray=False)


def run(arguments: Namespace) -> None:
    """Write the dataset, and print its size and where it is."""
    common.print_output(arguments, _dataset)


def _dataset(arguments: Namespace) -> common.Output:
    from twelve.agents.notes import counts_in_words
    from twelve.envs.options import Setup
    from twelve.evaluation.datasets.writing import write_dataset
    from twelve.evaluation.transcripts import counts_in

    setup = Setup(arguments.game, **common.game_options(arguments))
    dataset = write_dataset(
        arguments.game,
        arguments.agent,
        *arguments.opponents,
        folder=arguments.out,
        seed=arguments.seed,
        **common.given_flags(arguments, "games"),
        **common.execution_options(arguments),
        **setup.options,
    )
    document = setup.description | {
        "decisions": str(dataset.decisions),
        "hidden": str(dataset.hidden),
        "games": dataset.games,
        "rows": dataset.rows,
    }
    lines = [
        str(setup),
        f"{dataset.rows:,} decisions of {dataset.games:,} games in {dataset.decisions}",
        f"their hidden truth in {dataset.hidden}",
    ]
    # Agents may count things as they play, such as a chat model's calls.
    counts_by_agent = counts_in(arguments.out)
    if counts_by_agent:
        document["counts"] = counts_by_agent
        lines += [f"{name}: {counts_in_words(counts)}" for name, counts in counts_by_agent.items()]
    return common.Output(document, "\n".join(lines))
