"""The `Agent` interface, its two special kinds, and the functions that ask an agent to move.

A game record is the NumPy record of one game's true state, secrets included. Users' agents never
see one: they get `Decisions`. Noise is 64 random bits for one decision, from which all of an
agent's randomness in that decision follows. A story is what is kept beside a game record: its
start, its actions and the agents' memories.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.asking import Choice, call_agent, checked_choice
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
    at once, and each worker process has a copy of its own. A subclass need not call this
    constructor.

    Args:
        name: What results call the agent. The default is `module:Class`.
        game: The only game that it can play, "labors" or "brothers". By default it plays any.

    Example:
        >>> class Random(twelve.Agent):
        ...     def choose(self, decisions):
        ...         return decisions.sample(decisions.action_mask)
        >>> match = twelve.evaluate("brothers", Random(), "greedy", games=100)
    """

    game: str | None = None
    """The only game that the agent can play, or None if it can play any."""
    games_at_once: int | None = None
    """The most games that a match gives the agent at a time. Set it low for a slow agent.

    By default it is 512 for an agent that holds a torch module, and otherwise grows up to that.
    """

    # For an agent that was loaded from a trained folder, that folder and its policy.json.
    _loaded_from: tuple[Path, dict[str, Any]] | None = None

    def __init__(self, name: str | None = None, game: str | None = None) -> None:
        if name is not None:
            self.name = name
        if game is not None:
            self.game = game

    @cached_property
    def name(self) -> str:
        """What results call the agent. The default is `module:Class`, and you may assign it."""
        return self._usual_name()

    def _usual_name(self) -> str:
        return class_name(type(self))

    def choose(self, decisions: Decisions) -> Any:
        """Choose an action in each of several games. Every subclass writes this method.

        Args:
            decisions: What the agent's seat knows in each of the n games that wait for it. It can
                be read only until this call returns.

        Returns:
            n legal actions, as a list or an array of integers. Return a `Choice` instead to add
            probabilities and values, which replays show, or beliefs.
        """
        raise NotImplementedError

    def finish(self, endings: Endings) -> None:
        """Called when games that the agent played in have ended. By default it does nothing.

        Args:
            endings: The reward and the last observation, once for each seat that the agent held.
                It can be read only until this call returns.
        """

    def check(self, setup: Setup) -> None:
        """Called before the agent plays, so that it can refuse. By default it checks `game`.

        Args:
            setup: The game, with its player count and options.

        Raises:
            TwelveError: If the agent cannot play this setup.
        """
        if self.game not in (None, setup.game.name):
            raise TwelveError(f"agent {self.name!r} plays {self.game}, not {setup.game.name}")

    def identity(self) -> str:
        """Return a text that changes when the agent does. Results are stored with it.

        By default it is a digest of the agent's source file, options and weights, and of the
        identities of the agents that it holds. That can miss a change, so before stored games are
        reused, some of them are also played again. A class that overrides this method is trusted,
        and its games are not played again.

        Returns:
            The identity. An override may return any text, such as a version number.
        """
        held_objects = attribute_values(self, is_leaf=_overrides_identity)
        held_agents = [_held_identity(held) for held in held_objects if isinstance(held, Agent)]
        options = constructor_options(self)
        return identity_in_parts(self._definition(), options, held_objects, held_agents)

    def _definition(self) -> object:
        """Return the class or function whose source says how the agent plays."""
        return type(self)

    @property
    def _noise_stream(self) -> Array:
        """The state of the generator behind `act` and `advise`, as a writable uint64 array.

        It is made at first use, since a subclass may skip `__init__`. It is stored as bytes, since
        an array on the agent would count as weights in its identity.
        """
        return np.frombuffer(vars(self).setdefault("_noise", bytearray(8)), np.uint64)

    def seed(self, seed: int | None) -> None:
        """Restart the randomness of `act` and `advise`. Matches have seeds of their own.

        Args:
            seed: An integer from 0 to 2**64 - 1, or None for one from the operating system.

        Raises:
            TwelveError: If the seed is not such an integer.
        """
        self._noise_stream[0] = checked_seed(seed)

    def act(self, source: Any) -> Any:
        """Choose an action for the seat to move, in a game loop of your own.

        The agent's memory is kept with the game, so one agent can act in any number of envs.

        Args:
            source: An AEC env, a Gymnasium env, a batch, or the `Decisions` that another agent
                was given.

        Returns:
            For an env, the action as an int. Otherwise an array with an action for each game.

        Raises:
            TwelveError: If no seat is to move, if the agent cannot play this game, or if `choose`
                raises or returns an illegal action.

        Example:
            >>> env = twelve.env("labors")
            >>> env.reset(seed=0)
            >>> env.step(twelve.agent("greedy", "labors").act(env))
        """
        return consult(self, source, with_figures=False).actions

    def advise(self, source: Any) -> Choice:
        """Choose as `act` does, and also return the probabilities, values and beliefs behind it.

        Args:
            source: An AEC env, a Gymnasium env, a batch, or the `Decisions` that another agent
                was given.

        Returns:
            A `Choice`, in which each of those is None if the agent has none. For an env it has no
            batch axis: it holds an int, a vector, a float and a matrix.

        Raises:
            TwelveError: In the same cases as `act`.
        """
        return consult(self, source, with_figures=True)

    def __repr__(self) -> str:
        game = f" for {self.game}" if self.game else ""
        return f"<{type(self).__name__} {self.name!r}{game}>"


class BuiltIn(Agent, ABC):
    """An agent of this package, which reads game records directly so that it can be compiled."""

    style = -1  # For a scripted agent, the number by which compiled code knows it.
    runs_users_code = False  # True for a policy whose network is a user's class.

    @abstractmethod
    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        """Return an action for the seat to move in each of `games[rows]`.

        The records hold every secret. An implementation must use only the seat's observation, or
        copies of the game in which all that the seat cannot know is dealt afresh. Add each new
        one to tests/leak_proof.py, which checks this.

        Args:
            setup: The game, with its player count and options.
            games: An array of game records.
            rows: The indices of the n games that wait for this agent.
            noise: The random bits for each decision, as uint64 of shape (n,).
        """

    def explain(self, setup: Setup, games: Array, rows: Array) -> tuple[Array | None, ...]:
        """Return the probabilities, values and beliefs behind `decide`, as `Choice` has them.

        Each is None if the agent has none.
        """
        return None, None, None

    def choose(self, decisions: Decisions) -> Array:
        return self.decide(
            decisions.setup, decisions._games, decisions._rows, decisions._next_noise()
        )


class Remote(Agent, ABC):
    """An agent of this package that asks a server, where each answer is slow and may cost money.

    The object itself enforces the limits on its requests, so it is never copied or sent to a
    worker process.
    """

    in_flight: int  # The most requests that may be open at once.
    keeps_history: bool  # Whether an answer depends on the agent's earlier ones in the game.

    @property
    @abstractmethod
    def address(self) -> str:
        """The server's address, without a user or a password."""

    @property
    @abstractmethod
    def slots(self) -> threading.Semaphore:
        """A semaphore of size `in_flight`, which each open request holds."""

    @abstractmethod
    def request(self, decisions: Decisions, index: int) -> Callable[[], int]:
        """Read one decision now, and return a function that asks the server for a legal action.

        That function is called later, in another thread, when `decisions` may be out of date.
        """


# The rest are functions and not methods, so that their names cannot clash with a subclass's own.


def has_user_code(agent: Agent) -> bool:
    """Return whether the agent runs a user's code, which may keep state or draw random numbers."""
    if isinstance(agent, BuiltIn):
        return agent.runs_users_code
    return not isinstance(agent, Remote)


# Identities


def identity_of(agent: Agent) -> str:
    """Return `agent.identity()`, or raise a `TwelveError` that says what to do if that fails."""
    try:
        return str(agent.identity())
    except Exception as error:
        raise TwelveError(
            f"cannot work out the identity of agent {agent.name!r} ({error!r}); give it a method "
            "identity() that returns its version as a text"
        ) from error


def may_change_unseen(agent: Agent) -> bool:
    """Return whether the agent's play can change while its identity stays the same."""
    if isinstance(agent, BuiltIn):
        return agent.runs_users_code
    return not _overrides_identity(agent)


def _overrides_identity(value: object) -> bool:
    """Return whether `value` is an agent with an `identity` method of its own."""
    if not isinstance(value, Agent):
        return False
    return getattr(value.identity, "__func__", None) is not Agent.identity


def _held_identity(agent: Agent) -> str:
    """Return the identity of an agent that another agent holds.

    A user's agent counts without its weights and held agents, which its holder's identity covers.
    """
    if _overrides_identity(agent):
        return identity_of(agent)
    return identity_in_parts(agent._definition(), constructor_options(agent))


# Telling an agent how its games end


def wants_endings(agent: Agent) -> bool:
    """Return whether the agent overrides `finish`."""
    return getattr(agent.finish, "__func__", None) is not Agent.finish


def subscribe_to_ending(agent: Agent, story: Story, seat: int, name: str | None = None) -> None:
    """Arrange for `agent.finish` to be called for `seat` when a game ends. Repeats do nothing.

    Args:
        agent: The agent to tell, if it overrides `finish`.
        story: The game's story, which keeps the subscription.
        seat: The seat that the agent plays.
        name: The name under which the memory is kept, by default the agent's. An agent that
            advises another shares that one's memory.
    """
    if wants_endings(agent):
        # The dict serves as an ordered set.
        story.listeners[_Listener(agent.finish, name or agent.name), seat] = None


@dataclass(frozen=True)
class _Listener:
    """Calls an agent's `finish`. Equal listeners are called once, with all of their games."""

    finish: Callable[[Endings], None]
    agent_name: str

    def __call__(
        self, setup: Setup, games: Array, rows: Array, seats: Array, stories: Stories
    ) -> None:
        endings = Endings(self.agent_name, setup, games, rows, seats, stories)
        try:
            call_agent(self.finish, endings)
        finally:
            endings._is_open = False


# Asking an agent to move


def ask(
    agent: Agent,
    setup: Setup,
    games: Array,
    rows: Array,
    noise: Array,
    stories: Stories,
    with_figures: bool = False,
) -> Choice:
    """Ask an agent to move in each of `games[rows]`, and return its checked choice.

    Args:
        agent: The agent that plays the seat to move in those games.
        setup: The game, with its player count and options.
        games: An array of game records.
        rows: The indices of the n games that wait for the agent.
        noise: The random bits for each decision, as uint64 of shape (n,).
        stories: A function from a row to that game's story.
        with_figures: Whether a built-in agent also computes the rest of its `Choice`.

    Raises:
        AgentError: If the agent raises an exception or gives an invalid answer.
    """
    decisions = Decisions(agent.name, setup, games, rows, noise, stories)
    try:
        return _choice_of(agent, decisions, with_figures)
    finally:
        decisions._is_open = False


def consult(agent: Agent, source: Any, with_figures: bool, noise: Array | None = None) -> Choice:
    """Ask an agent for the next move in `source`. `Agent.act` and `Agent.advise` call this.

    Args:
        agent: The agent to ask.
        source: An AEC env, a Gymnasium env, a batch, or another agent's `Decisions`.
        with_figures: Whether a built-in agent also computes the rest of its `Choice`.
        noise: The random bits for each game, by default from the agent's own generator.
            `Decisions` bring their own.

    Returns:
        The checked choice. For an env it has no batch axis.
    """
    if isinstance(source, Decisions):
        agent.check(source.setup)
        if wants_endings(agent):
            for index in range(len(source)):
                _, seat, story = source._place(index)
                subscribe_to_ending(agent, story, seat, source._agent_name)
        return _choice_of(agent, source, with_figures)

    stories: Stories
    if isinstance(source, Batch):
        setup = source.setup
        games = source.games
        # Keeping a history slows a batch down, and built-in agents read none.
        stories = source.glance() if isinstance(agent, BuiltIn) else source.journal().story
        if noise is None:
            noise = derived_seeds(next_noise(agent._noise_stream)[0], np.arange(len(games)))
    else:
        env = _aec_env_of(source)
        setup = env.setup
        games = env.games
        stories = lambda row: env.story  # noqa: E731
        if noise is None:
            noise = next_noise(agent._noise_stream)

    agent.check(setup)
    if wants_endings(agent):
        for row, seat in enumerate(games["seat"].tolist()):
            subscribe_to_ending(agent, stories(row), seat)
    choice = ask(agent, setup, games, np.arange(len(games)), noise, stories, with_figures)
    if isinstance(source, Batch):
        return choice
    actions, probabilities, values, beliefs = choice
    return Choice(
        int(actions[0]),
        None if probabilities is None else probabilities[0],
        None if values is None else float(values[0]),
        None if beliefs is None else beliefs[0],
    )


def _choice_of(agent: Agent, decisions: Decisions, with_figures: bool) -> Choice:
    """Call `agent.choose`, and return its checked answer."""

    def choose(decisions: Decisions) -> Any:
        answer = agent.choose(decisions)
        if with_figures and isinstance(agent, BuiltIn):
            figures = agent.explain(decisions.setup, decisions._games, decisions._rows)
            return Choice(answer, *figures)
        return answer

    return checked_choice(decisions, call_agent(choose, decisions))


def _aec_env_of(env: Any) -> TwelveEnv:
    """Return the AEC env inside any wrappers or a Gymnasium env, if a seat is to move in it."""
    unwrapped = getattr(env, "unwrapped", None)
    aec = getattr(unwrapped, "aec", unwrapped)
    if not isinstance(aec, TwelveEnv):
        raise TwelveError(
            f"an agent acts in an AEC env, a Gymnasium env or a batch, not a {type(env).__name__}"
        )
    if not aec.agents or aec.is_over:
        raise TwelveError("no seat is to move: the game is over or has not been reset")
    return aec
