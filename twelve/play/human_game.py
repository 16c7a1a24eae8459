"""A person's game against agents, as the terminal and the web page both play it."""

import copy
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from twelve.agents.answer_log import ANSWERS_FILE, answers_logged
from twelve.agents.arena.seating import fill_seats
from twelve.agents.asking import Assessment
from twelve.agents.base import Agent
from twelve.agents.notes import notes_in
from twelve.agents.remote import remotes_in
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.envs.aec import TwelveEnv
from twelve.envs.options import Setup
from twelve.evaluation.probes import Roll, probe
from twelve.evaluation.replays import Replay
from twelve.page.opinions import Onlooker, Opinion, ask_at, may_remember
from twelve.page.players import HUMAN, stored_player
from twelve.play.pacing import Pace
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import write_atomically
from twelve.support.folders import InUse, lock

_TRIAL_SEED = 2**63 - 12  # one that nobody picks for a real game


class HumanGame:
    """Between calls it stands at the person's decision or at the end, and its file says the same.

    `started` and `resumed` make one, and keep other processes from the file until their block ends.
    """

    def __init__(
        self, replay: Replay, opponents: dict[int, Agent], adviser: Agent, path: Path
    ) -> None:
        self.adviser, self.path, self.names = adviser, path, replay.agents
        self.answers = path.with_suffix(f".{ANSWERS_FILE}")  # the log of any chat models
        self.hints: dict[int, Opinion] = {}  # by the number of actions before the decision
        self.decisions_made = 0  # by the person
        self.lines_seen = 0  # of the person's log, when they last decided
        self._saved, self._opponents = replay, opponents
        self._assessments = dict(replay.assessments)
        self._pace = Pace()
        is_over = replay.env().is_over
        for env, action in replay.steps():
            if action is None:
                break
            if (opponent := opponents.get(env.seat_of(env.agent_selection))) is None:
                self._count_decision(env)
            elif may_remember(opponent) and not is_over:
                self._remind(opponent, env)
        self.env, notes_in(env.story)[:] = env, replay.notes
        seat = replay.agents.index(HUMAN)
        self.person = env.possible_agents[seat]
        self._onlooker = Onlooker(adviser, replay, [seat])
        if not is_over:
            self._time_opponents()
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
        start = _dealt(setup, None).start
        replay = replace(self._saved, start=start, actions=[], assessments={}, notes=[])
        with _numbered_file(self.path.parent, setup.game.name) as path:
            yield HumanGame(replay, self._opponents, self.adviser, path)

    def _count_decision(self, env: TwelveEnv) -> None:
        self.decisions_made += 1
        self.lines_seen = len(env.log(env.agent_selection))

    def _remind(self, opponent: Agent, env: TwelveEnv) -> None:
        """Only to rebuild its memory: the recorded action stands."""
        if not self.answers.exists() and remotes_in(opponent):
            raise TwelveError(
                f"{opponent.name} goes on from its earlier answers, but {self.answers} is missing; "
                "put it back, or make an empty one to pay for them again"
            )
        with answers_logged(self.answers):
            ask_at(opponent, env)

    def _time_opponents(self) -> None:
        """On another deal. A first decision loads code, and its delay would give it away."""
        env = TwelveEnv(self.env.setup.game.name, **self.env.setup.rule_options)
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
    specs = _seated(setup, against, whole_number("--seat", seat, 0, setup.players - 1))
    hints = agent_for(adviser, setup)
    replay = _admitted(_dealt(setup, seed), specs, None, same_agents=False)
    opponents = {seat: spec.agent for seat, spec in specs.items()}
    with _new_file(path) if path else _numbered_file(Path(), setup.game.name) as held:
        yield HumanGame(replay, opponents, hints, held)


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
        if against:
            specs = _seated(replay.setup, _as_then(against, replay), replay.agents.index(HUMAN))
            replay = _admitted(replay, specs, path, same_agents)
            opponents = {seat: spec.agent for seat, spec in specs.items()}
        else:
            opponents = _stored_opponents(replay)
        yield HumanGame(replay, opponents, agent_for(adviser, replay.setup), path)


def _dealt(setup: Setup, seed: int | None) -> Replay:
    env = TwelveEnv(setup.game.name, **setup.rule_options)
    env.reset(seed)
    return Replay.of(env)


def _as_then(against: Sequence[AgentLike], replay: Replay) -> list[AgentLike]:
    """A name in the file stands for the champion or the run's checkpoint that began the game."""
    found: dict[str, Agent] = {}
    for name in {*replay.agents} - {HUMAN}:
        with suppress(TwelveError):
            found[name] = stored_player(replay, replay.agents.index(name))
            found[name].name = name
    return [found.get(each, each) if isinstance(each, str) else each for each in against]


def _stored_opponents(replay: Replay) -> dict[int, Agent]:
    try:
        return {
            s: stored_player(replay, s) for s, name in enumerate(replay.agents) if name != HUMAN
        }
    except TwelveError as error:
        raise TwelveError(f"{error}; name the game's opponents with --against") from None


def _admitted(
    replay: Replay, specs: dict[int, AgentSpec], saved: Path | None, same_agents: bool
) -> Replay:
    """With these opponents, who must be those that began a game that was `saved`."""
    identities = {str(seat): each for seat, each in enumerate(replay.identities) if each}
    kept = copy.deepcopy(dict(replay.probes)) | {"identities": identities}
    roll, probes = Roll(kept, saved, same_agents), {s: probe(s) for s in {*specs.values()}}
    for seat, spec in specs.items():
        if saved and str(seat) not in identities and spec.name != replay.agents[seat]:
            raise TwelveError(f"{spec.name} is not the {replay.agents[seat]} that began {saved}")
        roll.admit(str(seat), spec.name, spec.identity, probes[spec], has_played=bool(saved))
    seats, identities = range(replay.setup.players), kept.pop("identities")
    names = [specs[seat].name if seat in specs else HUMAN for seat in seats]
    return replace(
        replay, agents=names, identities=[identities.get(str(s)) for s in seats], probes=kept
    )


def _seated(setup: Setup, against: Sequence[AgentLike], person: int) -> dict[int, AgentSpec]:
    specs = [] if HUMAN in against else specs_of(against, setup)
    if not specs or any(spec.name == HUMAN for spec in specs):
        raise TwelveError("only one person can play; --against takes agents")
    order = enumerate(fill_seats(len(specs), setup.players - 1), person + 1)
    return {seat % setup.players: specs[index] for seat, index in order}


class _Exists(TwelveError):
    """The file holds a game already, or something else."""


@contextmanager
def _held(path: Path) -> Iterator[Path]:
    """The lock is a file beside the game's, which is replaced at every save."""
    real = path.resolve()
    lock_file = real.with_name(f".{real.name}.lock")
    with lock(path, lock_file):
        try:
            yield path
        finally:
            with suppress(OSError):  # Windows removes it as the lock is released
                lock_file.unlink()


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_held(path))
        if path.exists():  # perhaps only since the first look
            raise _Exists(f"{path} already exists; use --resume, or another name")
        yield path


@contextmanager
def _numbered_file(folder: Path, game: str) -> Iterator[Path]:
    with ExitStack() as stack:
        for number in count(1):
            with suppress(InUse, _Exists):
                path = stack.enter_context(_new_file(folder / f"{game}-{number}.json"))
                break
        yield path
