"""One value that stands for an agent, from its name to the worker on which a copy of it plays."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np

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
    """An agent at one table, with the name and identity that results give it.

    `stored` has the identities in a folder that is resumed, by name. A source that is among those
    keeps its name there, and `champion` stays the champion of that time.
    """

    def __init__(
        self, source: AgentLike, setup: Setup, stored: Mapping[str, str | None] | None = None
    ) -> None:
        self.setup, self._source = setup, source if isinstance(source, str) else None
        if isinstance(source, str) and stored and source in stored:
            self.agent, self.name = agent_as_stored(source, stored[source], setup), source
        else:
            self.agent = agent_for(source, setup)
            self.name = self.agent.name
        self.identity, self.has_user_code = identity_of(self.agent), has_user_code(self.agent)
        # How many requests it may have in flight, if it asks servers or holds agents that do.
        remotes = remotes_in(self.agent)
        self.in_flight = sum(each.in_flight for each in remotes)
        self.servers = sorted({f"{each.name} at {each.address.rstrip('/')}" for each in remotes})
        # Whether stored work checks it by playing again. A chat model would charge for that.
        self.is_checked = may_change_unseen(self.agent) and not remotes
        # Scripts and scorers, which play many games in less time than it takes to start a worker.
        self.is_compiled = isinstance(self.agent, ScriptedAgent) or type(self.agent) is NeuralAgent

    @cached_property
    def agent(self) -> Agent:
        """The agent as it was given. On a worker that is a copy."""
        return self.copy()

    def copy(self) -> Agent:
        """So that nothing that an agent keeps on `self` depends on how the work is shared out.

        One that can be neither copied nor loaded again has to play itself.
        """
        if "_is_sent" in vars(self):
            return self._received()
        if not self.has_user_code or self.in_flight:
            return self.agent
        with suppress(Exception):
            return copied(self.agent)
        return self._received() if self._source else self.agent

    @cached_property
    def _parcel(self) -> Callable[[], Agent] | Exception:
        """What gives a worker the agent, or else why nothing can."""
        by_name = partial(agent_for, self._source, self.setup) if self._source else None
        try:
            return parcel_of(self.agent, by_name)
        except Exception as error:
            return error

    @property
    def can_be_sent(self) -> bool:
        return not self.in_flight and callable(self._parcel)

    def _received(self) -> Agent:
        assert callable(self._parcel)
        try:
            return self._parcel()
        except Exception as error:
            cause = error if isinstance(error, TwelveError) else repr(error)
            raise TwelveError(f"cannot load a copy of agent {self.name!r}: {cause}") from error

    def require_sendable(self) -> None:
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
        self.require_sendable()
        return {key: part for key, part in vars(self).items() if key != "agent"} | {"_is_sent": 1}


def specs_of(
    sources: Iterable[AgentLike], setup: Setup, stored: Mapping[str, str | None] | None = None
) -> list[AgentSpec]:
    """One spec for a source that is given twice, and a number for a name that is taken."""
    given = list(sources)
    keys = [each if isinstance(each, str) else id(each) for each in given]
    specs: dict[object, AgentSpec] = {}
    # Names come first, so that no object can take one.
    for key, source in sorted(zip(keys, given, strict=True), key=lambda pair: pair[0] != pair[1]):
        if key not in specs:
            spec, taken = AgentSpec(source, setup, stored), {each.name for each in specs.values()}
            names = (spec.name + f" #{number}" * (number > 1) for number in count(1))
            spec.name, specs[key] = next(name for name in names if name not in taken), spec
    return [specs[key] for key in keys]


@contextmanager
def seeded_user_randomness(agents: Iterable[Agent], *key: int) -> Iterator[None]:
    """For a while, all that users' agents draw follows from `key`: from the global generators, from
    those that the agents hold, and through agents of ours that they ask."""
    with ExitStack() as stack:
        if users := [agent for agent in agents if has_user_code(agent)]:
            parts = contents(users)
            stack.enter_context(global_generators_seeded(*key))
            stack.enter_context(forked(filter(is_generator, parts), *key))
            for stream in (part._noise_stream for part in parts if isinstance(part, Agent)):
                stack.callback(np.copyto, stream, stream.copy())
                stream[:] = derived_seeds(stream[0], np.random.SeedSequence(key).generate_state(1))
        yield
