"""The interface behind every player."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents import asking
from twelve.agents.asking import Choice
from twelve.agents.decisions import Decisions, Endings
from twelve.agents.identity import attribute_values, constructor_options, identity_in_parts
from twelve.envs.aec import TwelveEnv
from twelve.envs.batch import Batch
from twelve.envs.core.chance import checked_seed, derived_seeds, next_noise
from twelve.envs.jit.compiled import Array
from twelve.envs.journal import Stories, Story
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.user_code import class_name


class Agent:
    """A player. Subclass it and write `choose`; the rest is optional.

    Keep what you know of a game in `decisions.memory`, not on `self`: one agent plays many games
    at once, and each worker has a copy of its own.
    """

    game: str | None = None
    """The only game that it can play, if there is one."""
    games_at_once: int | None = None
    """The most games that a match deals it at a time. A slow agent may lower it."""

    # For an agent that was loaded from a trained folder, that folder and its policy.json.
    _loaded_from: tuple[Path, dict[str, Any]] | None = None

    def __init__(self, name: str | None = None, game: str | None = None) -> None:
        if name is not None:
            self.name = name
        if game is not None:
            self.game = game

    @cached_property
    def name(self) -> str:
        """What results call it. By default that is `module:Class`."""
        return self._usual_name()

    def _usual_name(self) -> str:
        return class_name(type(self))

    def choose(self, decisions: Decisions) -> Any:
        """One legal action for each of the decisions, or a `Choice`."""
        raise NotImplementedError

    def finish(self, endings: Endings) -> None:
        """Called, if a subclass has it, when games that the agent played in have ended."""

    def check(self, setup: Setup) -> None:
        """Refuse a table that this agent cannot play at."""
        if self.game not in (None, setup.game.name):
            raise TwelveError(f"agent {self.name!r} plays {self.game}, not {setup.game.name}")

    def identity(self) -> str:
        """Return a text that changes when the agent does. Results and stored work carry it.

        By default it digests the agent's file, options and weights, and the identities of the
        agents that it holds. Stored work also plays some of its games again. A class that
        overrides this method is taken at its word, and its games are not played again.
        """
        held = attribute_values(self, is_leaf=_has_own_identity)
        held_agents = [_held_identity(each) for each in held if isinstance(each, Agent)]
        options = constructor_options(self)
        return identity_in_parts(self._definition(), options, held, held_agents)

    def _definition(self) -> object:
        """Return the class or function whose source says how the agent plays."""
        return type(self)

    @property
    def _noise_stream(self) -> Array:
        return np.frombuffer(vars(self).setdefault("_noise", bytearray(8)), np.uint64)

    def seed(self, seed: int | None) -> None:
        """Restart the randomness of `act` and `advise`."""
        self._noise_stream[0] = checked_seed(seed)

    def act(self, source: Any) -> Any:
        """The action for the seat to move in an AEC or Gymnasium env, or an array with one for
        each game of a batch or of another agent's decisions. The game keeps the agent's memory."""
        return consult(self, source, with_figures=False).actions

    def advise(self, source: Any) -> Choice:
        """As `act`, with the probabilities and values of an agent that has them."""
        return consult(self, source, with_figures=True)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}{f' for {self.game}' * bool(self.game)}>"


class BuiltIn(Agent, ABC):
    """An agent of this package, which may run in compiled code on the games' records."""

    style = -1  # for a scripted agent, the number by which compiled code knows it
    runs_users_code = False  # as a policy with a user's network does

    @abstractmethod
    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        """An action for the seat to move in each of `games[rows]`, with `noise` for randomness.

        The records hold every secret. An implementation passes on only the seat's sight or
        observation, or worlds dealt afresh around its knowledge, and joins the leak proof.
        """

    def explain(self, setup: Setup, games: Array, rows: Array) -> tuple[Array | None, Array | None]:
        """The probabilities and values behind `decide`, where there are any."""
        return None, None

    def choose(self, decisions: Decisions) -> Array:
        return self.decide(
            decisions.setup, decisions._games, decisions._rows, decisions._next_noise()
        )


class Remote(Agent, ABC):
    """An agent of this package that asks a server, where each answer is slow and may cost money.

    It keeps the limits on its requests, so we never copy it, and it plays in this process.
    """

    in_flight: int
    keeps_history: bool  # whether an answer depends on its earlier ones in the game

    @property
    @abstractmethod
    def address(self) -> str:
        """The server's address, without a user or a password."""

    @property
    @abstractmethod
    def slots(self) -> threading.Semaphore:
        """One for each request that may be in flight."""

    @abstractmethod
    def request(self, decisions: Decisions, index: int) -> Callable[[], int]:
        """Read one decision. What it returns finds a legal action later, in another thread."""


# The tools use these functions rather than methods, whose names a subclass may have taken.


def wants_endings(agent: Agent) -> bool:
    """Whether it wants to be told how its games end."""
    return getattr(agent.finish, "__func__", None) is not Agent.finish


@dataclass(frozen=True)
class _Listener:
    finish: Callable[[Endings], None]
    name: str  # under which its memory is filed

    def __call__(
        self, setup: Setup, games: Array, rows: Array, seats: Array, stories: Stories
    ) -> None:
        endings = Endings(self.name, setup, games, rows, seats, stories)
        try:
            asking.call(self.finish, endings)
        finally:
            endings._is_open = False


def subscribe_to_ending(agent: Agent, story: Story, seat: int, name: str | None = None) -> None:
    """Have it told, once, how this game ends for `seat`. `name` is the asking agent's."""
    if wants_endings(agent):
        story.listeners[_Listener(agent.finish, name or agent.name), seat] = None


def has_user_code(agent: Agent) -> bool:
    """Whether its play rests on code that is not ours, which may remember or draw anything."""
    return agent.runs_users_code if isinstance(agent, BuiltIn) else not isinstance(agent, Remote)


def _has_own_identity(thing: object) -> bool:
    if not isinstance(thing, Agent):
        return False
    return getattr(thing.identity, "__func__", None) is not Agent.identity


def _held_identity(agent: Agent) -> str:
    """Leave out what a user's agent holds in turn, since its holder's identity covers that."""
    if _has_own_identity(agent):
        return identity_of(agent)
    return identity_in_parts(agent._definition(), constructor_options(agent))


def may_change_unseen(agent: Agent) -> bool:
    """Return whether the agent's play can change while its identity stays the same."""
    return agent.runs_users_code if isinstance(agent, BuiltIn) else not _has_own_identity(agent)


def identity_of(agent: Agent) -> str:
    try:
        return str(agent.identity())
    except Exception as error:
        raise TwelveError(
            f"cannot work out the identity of agent {agent.name!r} ({error!r}); give it a method "
            "identity() that returns its version as a text"
        ) from error


def answer(agent: Agent, decisions: Decisions, with_figures: bool = False) -> Choice:
    def explained(decisions: Decisions) -> Any:
        chosen = agent.choose(decisions)
        if with_figures and isinstance(agent, BuiltIn):
            return Choice(
                chosen, *agent.explain(decisions.setup, decisions._games, decisions._rows)
            )
        return chosen

    return asking.checked(decisions, asking.call(explained, decisions))


def ask(
    agent: Agent,
    setup: Setup,
    games: Array,
    rows: Array,
    noise: Array,
    stories: Stories,
    with_figures: bool = False,
) -> Choice:
    """The checked answer for the seat to move in each of `games[rows]`."""
    decisions = Decisions(agent.name, setup, games, rows, noise, stories)
    try:
        return answer(agent, decisions, with_figures)
    finally:
        decisions._is_open = False


def consult(agent: Agent, source: Any, with_figures: bool, noise: Array | None = None) -> Choice:
    """Ask for the next move in an env, a batch or decisions. For an env there is no batch axis."""
    if isinstance(source, Decisions):
        agent.check(source.setup)
        for index in range(len(source) if wants_endings(agent) else 0):
            _, seat, story = source._place(index)
            subscribe_to_ending(agent, story, seat, source._name)
        return answer(agent, source, with_figures)
    stories: Stories
    if isinstance(source, Batch):
        setup, games = source.setup, source.games
        stories = source.glance() if isinstance(agent, BuiltIn) else source.journal().story
        if noise is None:
            noise = derived_seeds(next_noise(agent._noise_stream)[0], np.arange(len(games)))
    else:
        table = _table_of(source)
        setup, games, stories = table.setup, table.games, lambda _: table.story
        noise = next_noise(agent._noise_stream) if noise is None else noise
    agent.check(setup)
    if wants_endings(agent):
        for row, seat in enumerate(games["seat"].tolist()):
            subscribe_to_ending(agent, stories(row), seat)
    choice = ask(agent, setup, games, np.arange(len(games)), noise, stories, with_figures)
    if isinstance(source, Batch):
        return choice
    actions, probabilities, values = choice
    return Choice(
        int(actions[0]),
        None if probabilities is None else probabilities[0],
        None if values is None else float(values[0]),
    )


def _table_of(env: Any) -> TwelveEnv:
    inner = getattr(env, "unwrapped", None)
    table = getattr(inner, "aec", inner)
    if not isinstance(table, TwelveEnv):
        raise TwelveError(
            f"an agent acts in an AEC env, a Gymnasium env or a batch, not a {type(env).__name__}"
        )
    if not table.agents or table.is_over:
        raise TwelveError("no seat is to move: the game is over or has not been reset")
    return table
