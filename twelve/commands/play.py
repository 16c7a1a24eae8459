"""Play in the terminal against any agents. Ctrl-C saves the game."""

import shlex
from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from twelve.commands.common import add_table_arguments, whole
from twelve.envs.aec import TwelveEnv
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import write_atomically

if TYPE_CHECKING:
    from twelve.agents.base import Agent

EXAMPLE = "twelve play brothers --players 3 --against champion greedy"
HUMAN = "human"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--against", nargs="+", metavar="AGENT", help="default: greedy")
    parser.add_argument("--seat", type=whole, metavar="N", help="default: 0, who starts")
    parser.add_argument("--seed", type=whole, metavar="N")
    parser.add_argument("--hints", default="champion", metavar="AGENT", help="default: champion")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--save", type=Path, metavar="FILE", help="default: GAME-N.json")
    files.add_argument("--resume", type=Path, metavar="FILE", help="go on with a saved game")


def run(arguments: Namespace) -> None:
    from twelve.agents.loading import agent_for
    from twelve.evaluation.replays import Replay

    env, names = _resumed(arguments) if arguments.resume else _new_game(arguments)
    seat = names.index(HUMAN)
    # The person's own seat holds the agent that gives hints.
    agents = [agent_for(arguments.hints if name == HUMAN else name, env.setup) for name in names]
    for index, agent in enumerate(agents):
        agent.seed(None if arguments.seed is None else (arguments.seed + index) % 2**64)
    if arguments.save and arguments.save.exists():
        raise TwelveError(f"{arguments.save} already exists; use --resume, or another name")
    numbered = (Path(f"{arguments.game}-{number}.json") for number in count(1))
    path = arguments.resume or arguments.save or next(p for p in numbered if not p.exists())

    def save() -> None:
        write_atomically(path, Replay.of(env, names).text())

    path.parent.mkdir(parents=True, exist_ok=True)
    save()  # a file that cannot be written should fail before the game, not after
    print(
        *(
            f"{agent} is {'you' if name == HUMAN else name}."
            for agent, name in zip(env.possible_agents, names, strict=True)
        )
    )
    try:
        _play(env, seat, agents)
    except (KeyboardInterrupt, EOFError):
        print(f"\nGo on with: twelve play {arguments.game} --resume {shlex.quote(str(path))}")
    finally:
        save()
    print(f"The game is saved in {path}")


def _new_game(arguments: Namespace) -> tuple[TwelveEnv, list[str]]:
    env = TwelveEnv(arguments.game, players=arguments.players)
    env.reset(arguments.seed)
    seat = whole_number("--seat", arguments.seat or 0, 0, env.setup.players - 1)
    return env, _seated(arguments.against or ["greedy"], seat, env.setup.players)


def _seated(opponents: list[str], seat: int, players: int) -> list[str]:
    from twelve.agents.arena.seating import fill_seats

    if HUMAN in opponents:
        raise TwelveError("only one person can play; --against takes agents")
    lineup = [HUMAN, *(opponents[index] for index in fill_seats(len(opponents), players - 1))]
    return [lineup[(other - seat) % players] for other in range(players)]


def _resumed(arguments: Namespace) -> tuple[TwelveEnv, list[str]]:
    from twelve.agents.names import names_code
    from twelve.evaluation.replays import Replay

    replay = Replay.load(arguments.resume)
    names, setup = list(replay.agents), replay.setup
    if setup.game.name != arguments.game or names.count(HUMAN) != 1:
        raise TwelveError(
            f"{arguments.resume} is not a game of {arguments.game} saved by twelve play"
        )
    if arguments.players not in (None, setup.players) or arguments.seat not in (
        None,
        names.index(HUMAN),
    ):
        raise TwelveError("a resumed game keeps its --players and --seat")
    if arguments.against:
        names = _seated(arguments.against, names.index(HUMAN), setup.players)
    elif code := next(filter(names_code, names), None):
        raise TwelveError(
            f"the saved game would import {code}; name it with --against to allow that"
        )
    return replay.env(), names


def _play(env: TwelveEnv, seat: int, agents: list["Agent"]) -> None:
    """Nothing is printed between the person's decisions: a pause would show who had a choice."""
    person = env.possible_agents[seat]
    told = max(len(env.log(person)) - 10, 0) if env.actions else 0  # a resumed game gets a recap
    while True:
        while not env.is_over and env.agent_selection != person:
            env.step(agents[env.seat_of(env.agent_selection)].act(env))
        log = env.log(person)
        print("", *log[told:], "", env.scene(person).table(), sep="\n")
        told = len(log)
        if env.is_over:
            return
        env.step(_ask(env, person, agents[seat]))


def _ask(env: TwelveEnv, person: str, adviser: "Agent") -> int:
    scene, words = env.scene(person), env.setup.game.words
    actions = env.observe(person)["action_mask"].nonzero()[0].tolist()
    choices = [f"{n}. {words.choice(env.action_names[a], scene)}" for n, a in enumerate(actions, 1)]
    by_number = {str(number): action for number, action in enumerate(actions, 1)}
    print("", *choices, sep="\n")
    while True:
        answer = input(f"Your choice (1-{len(actions)}, h for a hint, q to save and quit): ")
        answer = answer.strip().rstrip(".").lower()
        if answer in by_number:
            return int(by_number[answer])
        if answer in ("q", "quit"):
            raise EOFError
        if answer in ("h", "hint", "?"):
            print(f"{adviser.name} would choose {choices[actions.index(adviser.act(env))]}")
        else:
            print(f"{answer!r} is not one of the choices.")
