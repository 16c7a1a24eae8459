"""`AgentSpec`, which stands for a loaded agent in matches, in stored results and on workers.

Together with `seeded_user_randomness`, it makes results independent of the number of workers. A
match is split into chunks of games, and each chunk is played by a fresh copy of a user's agent,
with random generators that are seeded for that chunk.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from twelve.agents.adapters.functions import FunctionAgent
from twelve.agents.base import Agent, has_user_code, identity_of, may_change_unseen
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.remote import remotes_in
from twelve.agents.scripted import ScriptedAgent
from twelve.agents.specs.loading import AgentLike, agent_as_stored, agent_for
from twelve.agents.specs.parcels import parcel_of
from twelve.envs.core.chance import derived_seeds
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.generators import forked, is_generator
from twelve.support.pickling import contents, copied
from twelve.support.process import global_generators_seeded


class AgentSpec:
    """An agent that is loaded for one game and player count, with what matches need to know.

    A spec can be pickled for a worker process, where `agent` is then a copy.

    Args:
        source: The agent, or its name.
        setup: The game, with its player count and options.
        stored: Each agent's `identity` in a results folder that is being resumed, by the agent's
            name. A source among those keeps its stored name. `champion`, which normally names the
            newest trained policy in the package, then means the version that was stored.

    Attributes:
        name: What results call the agent.
        identity: A text that changes when the agent does.
        has_user_code: Whether it runs code from outside this package.
        in_flight: How many requests to chat servers it may have open at once, counting those of
            the agents that it holds. It is 0 for an agent that asks no server.
        servers: The name and address of each chat model that it asks.
        is_checked: Whether some of its stored games are played again, as a check, before its
            results are reused. This is for agents whose play could change while `identity` does
            not.
        is_compiled: Whether it is a scripted agent or a plain built-in network. Those play many
            games in less time than it takes to start a worker.
    """

    def __init__(
        self, source: AgentLike, setup: Setup, stored: Mapping[str, str | None] | None = None
    ) -> None:
        self.setup = setup
        self._source_name = source if isinstance(source, str) else None
        self._is_on_worker = False
        if isinstance(source, str) and stored and source in stored:
            self.agent = agent_as_stored(source, stored[source], setup)
            self.name = source
        else:
            self.agent = agent_for(source, setup)
            self.name = self.agent.name
        self.identity = identity_of(self.agent)
        self.has_user_code = has_user_code(self.agent)

        remotes = remotes_in(self.agent)
        self.in_flight = sum(remote.in_flight for remote in remotes)
        servers = {f"{remote.name} at {remote.address.rstrip('/')}" for remote in remotes}
        self.servers = sorted(servers)
        # A chat model would charge for playing again.
        self.is_checked = may_change_unseen(self.agent) and not remotes
        self.is_compiled = isinstance(self.agent, ScriptedAgent) or type(self.agent) is NeuralAgent

    @cached_property
    def agent(self) -> Agent:
        """The agent. The constructor sets it, so this runs only on a worker, at first use."""
        return self.copy()

    def copy(self) -> Agent:
        """Return a fresh copy of the agent, so that results do not depend on the number of workers.

        The agent itself is returned if it has no user's code, if it asks a server, or if it can be
        neither copied nor loaded again by name.
        """
        if self._is_on_worker:
            return self._load_from_parcel()
        if not self.has_user_code or self.in_flight:
            return self.agent
        with suppress(Exception):
            return copied(self.agent)
        return self._load_from_parcel() if self._source_name else self.agent

    @cached_property
    def runs_a_network(self) -> bool:
        """Whether it is given decisions in batches and holds a torch module, and so is fast."""
        torch = sys.modules.get("torch")  # Without the import, no module can exist.
        if torch is None or self.in_flight or isinstance(self.agent, FunctionAgent):
            return False

        def is_module(part: object) -> bool:
            return isinstance(part, torch.nn.Module)

        return any(map(is_module, contents(self.agent, is_leaf=is_module)))

    @cached_property
    def _parcel(self) -> Callable[[], Agent] | Exception:
        """A picklable function that gives a copy of the agent, or the error from making one."""
        load_by_name = None
        if self._source_name:
            load_by_name = partial(agent_for, self._source_name, self.setup)
        try:
            return parcel_of(self.agent, load_by_name)
        except Exception as error:
            return error

    def _load_from_parcel(self) -> Agent:
        assert callable(self._parcel)
        try:
            return self._parcel()
        except Exception as error:
            cause = error if isinstance(error, TwelveError) else repr(error)
            raise TwelveError(f"cannot load a copy of agent {self.name!r}: {cause}") from error

    @property
    def can_be_sent(self) -> bool:
        """Whether the agent can play in another process."""
        return not self.in_flight and callable(self._parcel)

    def require_sendable(self) -> None:
        """Raise a `TwelveError` that says why, if the agent cannot play in another process."""
        if self.in_flight:
            raise TwelveError(
                f"agent {self.name!r} asks a chat model, whose limits hold only within one "
                "process; use workers=1 and no Ray"
            )
        if not self.can_be_sent:
            raise TwelveError(
                f"agent {self.name!r} cannot be copied for workers ({self._parcel}); name it as "
                "module:Class, let it open what cannot be pickled at its first decision, or play "
                "with workers=1"
            )

    def __getstate__(self) -> dict[str, Any]:
        """Pickle `_parcel`, the function that gives a copy of the agent, in place of the agent."""
        self.require_sendable()  # This also computes `_parcel`.
        state = {key: value for key, value in vars(self).items() if key != "agent"}
        state["_is_on_worker"] = True
        return state


def specs_of(
    sources: Iterable[AgentLike], setup: Setup, stored: Mapping[str, str | None] | None = None
) -> list[AgentSpec]:
    """Return a spec for each source. `setup` and `stored` are as in `AgentSpec`.

    A source that is given twice gets the same spec. If different agents have the same name, the
    later ones are numbered, as in `Mine #2`.
    """

    def key_of(source: AgentLike) -> str | int:
        return source if isinstance(source, str) else id(source)

    sources = list(sources)
    names = [source for source in sources if isinstance(source, str)]
    objects = [source for source in sources if not isinstance(source, str)]
    specs: dict[str | int, AgentSpec] = {}
    # Names are loaded first, so that an object is the one to be numbered if the two clash.
    for source in [*names, *objects]:
        if key_of(source) not in specs:
            spec = AgentSpec(source, setup, stored)
            spec.name = _unused_name(spec.name, {other.name for other in specs.values()})
            specs[key_of(source)] = spec
    return [specs[key_of(source)] for source in sources]


def _unused_name(name: str, taken: set[str]) -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} #{number}"
    return candidate


@contextmanager
def seeded_user_randomness(agents: Iterable[Agent], *key: int) -> Iterator[None]:
    """Make the random draws of users' agents repeatable in this block, and then restore the state.

    This covers the global generators of `random`, NumPy and torch, any generators that the agents
    hold, and the randomness behind `act` in any agents that they hold.

    Args:
        agents: Any agents. Those without a user's code are ignored.
        *key: Integers that serve together as the seed.
    """
    users_agents = [agent for agent in agents if has_user_code(agent)]
    with ExitStack() as stack:
        if users_agents:
            parts = contents(users_agents)
            stack.enter_context(global_generators_seeded(*key))
            stack.enter_context(forked(filter(is_generator, parts), *key))
            key_bits = np.random.SeedSequence(key).generate_state(1)
            for part in parts:
                if isinstance(part, Agent):
                    stream = part._noise_stream
                    stack.callback(np.copyto, stream, stream.copy())
                    stream[:] = derived_seeds(stream[0], key_bits)
        yield
