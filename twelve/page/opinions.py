"""What an agent makes of the decisions in a game that it may not have played."""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from twelve.agents.asking import Assessment
from twelve.agents.base import Agent, BuiltIn, Remote, consult
from twelve.agents.notes import Counts, notes_in, total
from twelve.agents.search.lookahead import LookaheadAgent
from twelve.agents.specs.spec import seeded_user_randomness
from twelve.envs.aec import TwelveEnv
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import observe_rows
from twelve.page.recorded import Recorded
from twelve.support.process import one_blas_thread


class Opinion(NamedTuple):
    """The action that an agent likes best at one decision, and its figures if it gives any."""

    action: int
    probabilities: list[float] | None  # of the legal actions, in ascending order
    value: float | None
    costs: list[float] | None = None  # in points, of each legal action beside `action`


def unit_of(agent: Agent) -> str:
    """What its values count."""
    return "points" if isinstance(agent, LookaheadAgent) else "reward"


def described(agent: Agent) -> dict[str, str]:
    """What a page needs to put its opinions into words."""
    return {"name": agent.name, "unit": unit_of(agent)}


def noise_at(env: TwelveEnv) -> Array:
    """Return the random bits that belong to the env's current decision."""
    place = repr((env.start, len(env.actions))).encode()
    return np.frombuffer(bytearray(hashlib.blake2b(place, digest_size=8).digest()), np.uint64)


def ask_at(agent: Agent, env: TwelveEnv) -> tuple[int, Assessment]:
    """Return the agent's action and figures at the env's current decision.

    All of its randomness follows from that decision, so a resume or a hint changes no later choice.
    """
    noise = noise_at(env)
    with one_blas_thread(), seeded_user_randomness([agent], int(noise[0])):
        action, odds, value = consult(agent, env, with_figures=True, noise=noise)
    return action, Assessment.of(odds, value, legal_actions(env))


def legal_actions(env: TwelveEnv) -> Array:
    return env.observe(env.agent_selection)["action_mask"].nonzero()[0]


def _costs(agent: Agent, env: TwelveEnv, favorite: int) -> list[float] | None:
    """A prior can make a favorite of an action that is not rated highest. None costs less."""
    if not isinstance(agent, LookaheadAgent):
        return None
    (ratings,) = agent.ratings(env.setup, *observe_rows(env.setup, env.games, np.arange(1)))
    return [max(0.0, round(float(ratings[favorite] - ratings[a]), 2)) for a in legal_actions(env)]


def may_remember(agent: Agent) -> bool:
    return agent.keeps_history if isinstance(agent, Remote) else not isinstance(agent, BuiltIn)


class Onlooker:
    """An agent that follows a game from some of its seats, knowing what each seat knows.

    It has a copy of the game to itself, so that its memory touches nobody else's. That copy never
    ends, so the agent is not told of a result that is not its own.
    """

    def __init__(self, agent: Agent, replay: Recorded, seats: Collection[int]) -> None:
        self._agent, self._seats = agent, seats
        self._env, _ = next(replay.steps())
        self.opinions: dict[int, Opinion] = {}  # by the number of actions before the decision

    def opinion_after(self, actions: Sequence[int]) -> Opinion:
        """An agent with memory is first asked, once each, at the decisions that it has missed."""
        for action in actions[len(self._env.actions) :]:
            if may_remember(self._agent):
                self._consider()
            self._env.step(action)
        self._consider()
        return self.opinions[len(actions)]

    def opinions_on(self, actions: Sequence[int]) -> dict[int, Opinion]:
        """At each of the seats' decisions that led to one of the game's `actions`."""
        for index, action in enumerate(actions, 1):
            self._consider()
            if index < len(actions):
                self._env.step(action)
        return self.opinions

    def counts(self) -> Counts:
        """What it has counted so far, such as a chat model's calls and replaced answers."""
        return total(notes_in(self._env.story))

    def _consider(self) -> None:
        env = self._env
        if (
            env.seat_of(env.agent_selection) in self._seats
            and len(env.actions) not in self.opinions
        ):
            action, (odds, value) = ask_at(self._agent, env)
            if odds is not None:
                action = int(legal_actions(env)[np.argmax(odds)])
            costs = _costs(self._agent, env, action)
            self.opinions[len(env.actions)] = Opinion(action, odds, value, costs)
