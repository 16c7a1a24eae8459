"""A game between one person and some agents, as played in the terminal or on the web page.

The game is saved as an ordinary replay after every move. Resuming plays that replay again.

An opponent is asked only when it has a choice, so even its pass would reveal something about its
cards. The person is therefore never shown a pass, and `Pace` pads each wait so that the time taken
does not reveal one either.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from twelve.agents.answer_log import ANSWERS_FILE, answers_logged
from twelve.agents.asking import Assessment
from twelve.agents.base import Agent
from twelve.agents.notes import notes_in
from twelve.agents.remote import remotes_in
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.aec import TwelveEnv
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.page.opinions import Onlooker, Opinion, ask_at, may_remember
from twelve.page.players import HUMAN
from twelve.page.review import with_costs
from twelve.play.opponents import OpponentCheck, opponents_of, seat_opponents
from twelve.play.pacing import Pace
from twelve.play.save_files import locked_file, new_file, next_numbered_file
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import write_atomically

_WARM_UP_SEED = 2**63 - 12  # Seeds the game that times the opponents. No real game should use it.


class HumanGame:
    """One game. Between calls it is always saved, and either over or at the person's decision.

    Get one from `started` or `resumed`, which also lock its file.

    Args:
        check: Holds the game so far, and checks that its opponents have not changed.
        opponents: The agent in each seat but the person's.
        adviser: The agent that gives hints.
        path: The file to save the game in.

    Attributes:
        env: The game.
        person: The person's seat, such as "player_0".
        names: The name of the player in each seat.
        answers: The file that logs chat models' answers, so that none is paid for twice.
        hints: The hints that were given. Each key is the number of actions played before the hint.
        decisions_made: How many decisions the person has made.
        lines_seen: How long the person's log was at their last decision.
    """

    def __init__(
        self, check: OpponentCheck, opponents: dict[int, AgentSpec], adviser: Agent, path: Path
    ) -> None:
        replay = check.replay
        self.adviser = adviser
        self.path = path
        self.names = replay.agents
        self.answers = path.with_suffix(f".{ANSWERS_FILE}")
        self.hints: dict[int, Opinion] = {}
        self.decisions_made = 0
        self.lines_seen = 0
        self._saved = replay
        self._specs = opponents
        # Each game gets fresh copies, so that resuming it can rebuild exactly what they remember.
        copies = {spec: spec.copy() for spec in set(opponents.values())}
        self._opponents = {seat: copies[spec] for seat, spec in opponents.items()}
        self._assessments = dict(replay.assessments)
        self._pace = Pace()

        is_over = replay.env().is_over
        if not is_over:
            self._time_opponents()
        self.env = self._replay_saved_moves(check, is_over)
        seat = replay.agents.index(HUMAN)
        self.person = self.env.possible_agents[seat]
        self._onlooker = Onlooker(adviser, replay, [seat])
        if not is_over:
            self._play_opponents(time.monotonic(), len(self.env.log(self.person)))

    def replay(self) -> Replay:
        """Return the game as it was last saved."""
        return self._saved

    def choices(self) -> dict[str, int]:
        """Return the person's legal actions, by name."""
        legal = self.env.observe(self.person)["action_mask"].nonzero()[0].tolist()
        return {self.env.action_names[action]: action for action in legal}

    def move(self, action: int) -> None:
        """Make the person's move, and then the opponents' until the person is to decide again."""
        start = time.monotonic()
        self._count_decision(self.env)
        self.env.step(action)
        self._play_opponents(start, self.lines_seen)

    def hint(self) -> Opinion:
        """Return what the adviser would do in the person's place, knowing only what they know."""
        with answers_logged(self.answers):
            opinion = self._onlooker.opinion_after(self.env.actions)
        (hint,) = with_costs([opinion], self.env.setup, self.env.games)
        self.hints[len(self.env.actions)] = hint
        return hint

    @contextmanager
    def rematch(self) -> Iterator["HumanGame"]:
        """Start a new game between the same players, saved beside this one."""
        setup = self.env.setup
        check = OpponentCheck(_newly_dealt(setup, seed=None), self._specs)
        with next_numbered_file(self.path.parent, setup.game.name) as path:
            yield HumanGame(check, self._specs, self.adviser, path)

    def _count_decision(self, env: TwelveEnv) -> None:
        self.decisions_made += 1
        self.lines_seen = len(env.log(env.agent_selection))

    def _time_opponents(self) -> None:
        """Measure how long each opponent thinks, in a game that is thrown away.

        An agent's first decision also loads its code. In the real game, that delay would tell the
        person that the agent had a choice, even if it passed.
        """
        setup = self._saved.setup
        env = TwelveEnv(setup.game.name, **setup.rule_options)
        env.reset(seed=_WARM_UP_SEED)
        distinct_opponents = {id(opponent): opponent for opponent in self._opponents.values()}
        for opponent in distinct_opponents.values():
            if remotes_in(opponent):  # A chat model would charge for this.
                self._pace.assume(id(opponent))
                continue
            ask_at(opponent, env.clone())
            with self._pace.timing(id(opponent)):
                ask_at(opponent, env.clone())

    def _replay_saved_moves(self, check: OpponentCheck, is_over: bool) -> TwelveEnv:
        """Return an env in which the saved moves are made, asking the opponents along the way."""
        for env, action in self._saved.steps():
            env.games["focal_seat"] = self.names.index(HUMAN)
            if action is None:
                break
            if env.seat_of(env.agent_selection) not in self._opponents:
                self._count_decision(env)
            elif not is_over:
                self._ask_again(env, action, check)
        notes_in(env.story)[:] = self._saved.notes
        return env

    def _ask_again(self, env: TwelveEnv, saved_action: int, check: OpponentCheck) -> None:
        """Ask an opponent about a saved move, to rebuild its memory and to see if it has changed.

        Whatever it answers, the saved action is the one that is played.
        """
        seat = env.seat_of(env.agent_selection)
        opponent = self._opponents[seat]
        if not may_remember(opponent) and not self._specs[seat].is_checked:
            return
        if not self.answers.exists() and remotes_in(opponent):
            raise TwelveError(
                f"{opponent.name} goes on from its earlier answers, but {self.answers} is missing; "
                "put it back, or make an empty one to pay for them again"
            )
        # A chat agent attaches a note to each decision, with its answer and the move played. With
        # the saved notes restored, it takes the move from the note instead of parsing the answer
        # again, so a change to the parser cannot change a saved move.
        notes_in(env.story)[:] = self._saved.notes
        with answers_logged(self.answers):
            action, _ = ask_at(opponent, env)
        if action != saved_action:
            check.report_other_move(opponent, env, seat)

    def _play_opponents(self, start: float, earlier_lines: int) -> None:
        """Play until the person is to decide, and pad the wait to hide whether anyone passed.

        Args:
            start: When the person began to wait, by `time.monotonic`.
            earlier_lines: How long the person's log was then.
        """
        env = self.env
        self._save()
        while not env.is_over and env.agent_selection != self.person:
            opponent = self._opponents[env.seat_of(env.agent_selection)]
            with self._pace.timing(id(opponent)), answers_logged(self.answers):
                action, assessment = ask_at(opponent, env)
            if assessment != Assessment(None, None):
                self._assessments[len(env.actions)] = assessment
            env.step(action)
        self._save()  # Even if no opponent acted, since a shorter wait would reveal that.
        # The true number of decisions is secret, so the wait uses an estimate from public facts:
        # one decision for each new line in the log, and one unlogged pass for each seat.
        new_lines = len(env.log(self.person)) - earlier_lines
        self._pace.wait(start, decisions=new_lines + env.setup.players)

    def _save(self) -> None:
        replay = replace(
            self._saved,
            actions=list(self.env.actions),
            assessments=dict(self._assessments),
            notes=list(notes_in(self.env.story)),
        )
        write_atomically(self.path.resolve(), replay.text())
        self._saved = replay


@contextmanager
def started(
    setup: Setup,
    against: Sequence[AgentLike],
    adviser: AgentLike,
    seat: int = 0,
    seed: int | None = None,
    path: Path | None = None,
) -> Iterator[HumanGame]:
    """Start a new game, and lock its file until the block ends.

    Args:
        setup: The game, with its player count and options. If the option `sees` (how much each
            player is shown) is a list, its first entry is the person's, whatever their seat.
        against: The opponents, seated in order from the person's left. The list is repeated if
            there are more seats to fill.
        adviser: The agent that gives hints.
        seat: The person's seat.
        seed: The seed of the shuffle. By default it is random.
        path: A new file to save in. By default it is the first GAME-N.json that is free.
    """
    seat = whole_number("--seat", seat, 0, setup.players - 1)
    setup = setup.rotated(seat)
    opponents = seat_opponents(setup, against, seat)
    loaded_adviser = agent_for(adviser, setup)
    check = OpponentCheck(_newly_dealt(setup, seed), opponents)
    save_file = new_file(path) if path else next_numbered_file(Path(), setup.game.name)
    with save_file as locked_path:
        yield HumanGame(check, opponents, loaded_adviser, locked_path)


@contextmanager
def resumed(
    path: Path, against: Sequence[AgentLike], adviser: AgentLike, same_agents: bool = False
) -> Iterator[HumanGame]:
    """Continue a saved game, and lock its file until the block ends.

    Args:
        path: The saved game.
        against: The opponents that began it. Built-in and trained ones are found from the file, so
            this may be empty unless one is a user's own code or a chat model.
        adviser: The agent that gives hints.
        same_agents: Whether to continue though an opponent does not repeat its saved moves.
    """
    Replay.load(path)  # Fail before locking, so that a wrong path leaves no lock or folder behind.
    with locked_file(path):
        replay = Replay.load(path)
        if replay.agents.count(HUMAN) != 1:
            raise TwelveError(f"{path} is not a game that twelve play saved")
        opponents = opponents_of(replay, against)
        check = OpponentCheck(replay, opponents, path, same_agents)
        yield HumanGame(check, opponents, agent_for(adviser, replay.setup), path)


def _newly_dealt(setup: Setup, seed: int | None) -> Replay:
    env = TwelveEnv(setup.game.name, **setup.rule_options)
    env.reset(seed)
    return Replay.of(env)
