"""A person's game against agents, as the terminal and the web page both play it."""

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
from twelve.play.opponents import OpponentCheck, opponents_of, seated
from twelve.play.pacing import Pace
from twelve.play.save_files import _held, _new_file, _numbered_file
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import write_atomically

_TRIAL_SEED = 2**63 - 12  # one that nobody picks for a real game


class HumanGame:
    """Between calls it stands at the person's decision or at the end, and its file says the same.

    `started` and `resumed` make one, and keep other processes from the file until their block ends.
    """

    def __init__(
        self, check: OpponentCheck, opponents: dict[int, AgentSpec], adviser: Agent, path: Path
    ) -> None:
        replay = check.replay
        self.adviser, self.path, self.names = adviser, path, replay.agents
        self.answers = path.with_suffix(f".{ANSWERS_FILE}")  # the log of any chat models
        self.hints: dict[int, Opinion] = {}  # by the number of actions before the decision
        self.decisions_made = 0  # by the person
        self.lines_seen = 0  # of the person's log, when they last decided
        self._saved = replay
        self._specs = opponents
        # Each game has fresh copies, so that a resumed one can repeat their moves.
        copies = {spec: spec.copy() for spec in set(opponents.values())}
        self._opponents = {seat: copies[spec] for seat, spec in opponents.items()}
        self._assessments = dict(replay.assessments)
        self._pace = Pace()
        is_over = replay.env().is_over
        if not is_over:
            self._time_opponents()
        for env, action in replay.steps():
            if action is None:
                break
            if env.seat_of(env.agent_selection) not in opponents:
                self._count_decision(env)
            elif not is_over:
                self._ask_again(env, action, check)
        self.env, notes_in(env.story)[:] = env, replay.notes
        seat = replay.agents.index(HUMAN)
        self.person = env.possible_agents[seat]
        self._onlooker = Onlooker(adviser, replay, [seat])
        if not is_over:
            self._play_on(time.monotonic(), len(env.log(self.person)))

    def replay(self) -> Replay:
        """The game as it was last saved."""
        return self._saved

    def choices(self) -> dict[str, int]:
        """The person's legal actions, by name."""
        legal = self.env.observe(self.person)["action_mask"].nonzero()[0].tolist()
        return {self.env.action_names[action]: action for action in legal}

    def move(self, action: int) -> None:
        """Make the person's move, and the opponents' until the person is to decide again."""
        start = time.monotonic()
        self._count_decision(self.env)
        self.env.step(action)
        self._play_on(start, self.lines_seen)

    def hint(self) -> Opinion:
        with answers_logged(self.answers):
            hint = self._onlooker.opinion_after(self.env.actions)
        self.hints[len(self.env.actions)] = hint
        return hint

    @contextmanager
    def rematch(self) -> Iterator["HumanGame"]:
        """A new deal for the same players, saved beside this game."""
        setup = self.env.setup
        check = OpponentCheck(_dealt(setup, None), self._specs)
        with _numbered_file(self.path.parent, setup.game.name) as path:
            yield HumanGame(check, self._specs, self.adviser, path)

    def _count_decision(self, env: TwelveEnv) -> None:
        self.decisions_made += 1
        self.lines_seen = len(env.log(env.agent_selection))

    def _ask_again(self, env: TwelveEnv, saved_action: int, check: OpponentCheck) -> None:
        """Rebuild an opponent's memory, and check its move. The saved action stands."""
        seat = env.seat_of(env.agent_selection)
        opponent = self._opponents[seat]
        if not may_remember(opponent) and not self._specs[seat].is_checked:
            return
        if not self.answers.exists() and remotes_in(opponent):
            raise TwelveError(
                f"{opponent.name} goes on from its earlier answers, but {self.answers} is missing; "
                "put it back, or make an empty one to pay for them again"
            )
        notes_in(env.story)[:] = self._saved.notes  # A recorded answer keeps its reading.
        with answers_logged(self.answers):
            action, _ = ask_at(opponent, env)
        if action != saved_action:
            check.report_other_move(opponent, env, seat)

    def _time_opponents(self) -> None:
        """On another deal. A first decision loads code, and its delay would give it away."""
        env = TwelveEnv(self._saved.setup.game.name, **self._saved.setup.rule_options)
        env.reset(seed=_TRIAL_SEED)
        for opponent in {id(each): each for each in self._opponents.values()}.values():
            if remotes_in(opponent):  # it would charge
                self._pace.assume(id(opponent))
                continue
            ask_at(opponent, env.clone())
            with self._pace.timing(id(opponent)):
                ask_at(opponent, env.clone())

    def _play_on(self, start: float, told: int) -> None:
        env = self.env
        self._save()
        while not env.is_over and env.agent_selection != self.person:
            opponent = self._opponents[env.seat_of(env.agent_selection)]
            with self._pace.timing(id(opponent)), answers_logged(self.answers):
                action, assessment = ask_at(opponent, env)
            if assessment != Assessment(None, None):
                self._assessments[len(env.actions)] = assessment
            env.step(action)
        self._save()  # even if nobody moved, which the time for a write would otherwise tell
        # Nearly every decision but a pass adds a line to the log, and each seat may have passed.
        self._pace.wait(start, len(env.log(self.person)) - told + env.setup.players)

    def _save(self) -> None:
        actions, assessments = list(self.env.actions), dict(self._assessments)
        notes = list(notes_in(self.env.story))
        replay = replace(self._saved, actions=actions, assessments=assessments, notes=notes)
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
    """A new game, saved by default in the first GAME-N.json that is free."""
    specs = seated(setup, against, whole_number("--seat", seat, 0, setup.players - 1))
    hints = agent_for(adviser, setup)
    check = OpponentCheck(_dealt(setup, seed), specs)
    with _new_file(path) if path else _numbered_file(Path(), setup.game.name) as held:
        yield HumanGame(check, specs, hints, held)


@contextmanager
def resumed(
    path: Path, against: Sequence[AgentLike], adviser: AgentLike, same_agents: bool = False
) -> Iterator[HumanGame]:
    """A saved game, with the opponents that began it. Users' own must be named in `against`."""
    Replay.load(path)  # a wrong path must not leave a lock or a folder behind
    with _held(path):
        replay = Replay.load(path)
        if replay.agents.count(HUMAN) != 1:
            raise TwelveError(f"{path} is not a game that twelve play saved")
        specs = opponents_of(replay, against)
        check = OpponentCheck(replay, specs, path, same_agents)
        yield HumanGame(check, specs, agent_for(adviser, replay.setup), path)


def _dealt(setup: Setup, seed: int | None) -> Replay:
    env = TwelveEnv(setup.game.name, **setup.rule_options)
    env.reset(seed)
    return Replay.of(env)
