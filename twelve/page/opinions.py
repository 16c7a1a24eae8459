"""Asks an agent what it would do at the decisions of a game, which it need not have played.

This gives a person's hints, a review of a finished game, and the probabilities and values on a
game's web page. A decision's step is the number of actions that came before it.
"""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from twelve.agents.asking import Assessment
from twelve.agents.base import Agent, BuiltIn, Remote, consult
from twelve.agents.notes import Counts, notes_in, total
from twelve.agents.review.costs import public_noise
from twelve.agents.search.lookahead import LookaheadAgent
from twelve.agents.specs.spec import seeded_user_randomness
from twelve.envs.aec import TwelveEnv
from twelve.envs.jit.compiled import Array
from twelve.page.recorded import Recorded
from twelve.support.process import one_blas_thread

DEFAULT_UNIT = "reward"


class Opinion(NamedTuple):
    """What an agent thinks of one decision. A field is None if the agent does not give it.

    Attributes:
        action: The action that it prefers.
        probabilities: Its probability for each legal action, in the order of their indices.
        value: What it expects to gain from here on.
        costs: In a review or a hint, the chance of winning that each legal action gives up against
            `action`.
        chance_after: In a review or a hint, the seat's chance of winning after `action`.
    """

    action: int
    probabilities: list[float] | None
    value: float | None
    costs: list[float] | None = None
    chance_after: float | None = None

    @property
    def has_figures(self) -> bool:
        """Whether there are probabilities or a value."""
        return self.probabilities is not None or self.value is not None


def value_unit(agent: Agent) -> str:
    """Return what the agent's values are measured in: "points" or "reward"."""
    return "points" if isinstance(agent, LookaheadAgent) else DEFAULT_UNIT


def reviewer_json(agent: Agent) -> dict[str, str]:
    """Return what the page needs to know about the agent that reviews or gives hints."""
    return {"name": agent.name, "unit": value_unit(agent)}


def legal_actions(env: TwelveEnv) -> Array:
    """Return the indices of the actions that the seat to move may take, in rising order."""
    return env.observe(env.agent_selection)["action_mask"].nonzero()[0]


def noise_at(env: TwelveEnv) -> Array:
    """Return 64 random bits that depend only on the game's start and the current step."""
    key = repr((env.start, len(env.actions))).encode()
    return np.frombuffer(bytearray(hashlib.blake2b(key, digest_size=8).digest()), np.uint64)


def ask_at(agent: Agent, env: TwelveEnv, noise: Array | None = None) -> tuple[int, Assessment]:
    """Return the agent's action at the current decision, with its probabilities and value.

    The agent's randomness is seeded anew for each decision, by default with `noise_at`. So neither
    resuming a game nor asking for a hint changes what it does later.
    """
    noise = noise_at(env) if noise is None else noise
    with one_blas_thread(), seeded_user_randomness([agent], int(noise[0])):
        choice = consult(agent, env, with_figures=True, noise=noise)
    return choice.actions, Assessment.of(choice.probabilities, choice.values, legal_actions(env))


def may_remember(agent: Agent) -> bool:
    """Return whether the agent's choice may depend on which earlier decisions it was asked."""
    if isinstance(agent, Remote):
        return agent.keeps_history
    return not isinstance(agent, BuiltIn)


class Onlooker:
    """Lets an agent follow a game from some seats, knowing only what each of those seats knew.

    The agent gets its own copy of the game, so what it remembers is kept apart from the real
    players' memories. That copy is never played to the end, because the agent would then be told
    the result as if it had played the game itself.

    Attributes:
        opinions: What the agent has said so far, by step.
    """

    def __init__(self, agent: Agent, replay: Recorded, seats: Collection[int]) -> None:
        self._agent = agent
        self._seats = seats
        self._env, _ = next(replay.steps())
        self.opinions: dict[int, Opinion] = {}

    def opinion_after(self, actions: Sequence[int]) -> Opinion:
        """Return the agent's opinion of the decision that follows the game's `actions` so far.

        An agent with memory is first asked at each of its earlier decisions that it has not seen.
        """
        for action in actions[len(self._env.actions) :]:
            if may_remember(self._agent):
                self._ask_if_new()
            self._env.step(action)
        self._ask_if_new()
        return self.opinions[len(actions)]

    def opinions_on(self, actions: Sequence[int]) -> dict[int, Opinion]:
        """Return the agent's opinion of each of its seats' decisions in a whole game, by step."""
        for step, action in enumerate(actions):
            self._ask_if_new()
            if step < len(actions) - 1:  # The last action could end the game.
                self._env.step(action)
        return self.opinions

    def counts(self) -> Counts:
        """Return the totals of the counts in the agent's notes, such as calls to a chat model."""
        return total(notes_in(self._env.story))

    def _ask_if_new(self) -> None:
        """Ask about the current decision, unless it is another seat's or was asked already."""
        env = self._env
        step = len(env.actions)
        if env.seat_of(env.agent_selection) not in self._seats or step in self.opinions:
            return
        # With this noise, a built-in agent breaks ties as it does in `preferred_actions`.
        noise = public_noise(env.games) if isinstance(self._agent, BuiltIn) else None
        action, (probabilities, value) = ask_at(self._agent, env, noise)
        if probabilities is not None:  # Its action was sampled, so take the likeliest instead.
            action = int(legal_actions(env)[np.argmax(probabilities)])
        self.opinions[step] = Opinion(action, probabilities, value)
