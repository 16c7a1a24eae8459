"""Agents on their way to workers."""

import io
import pickle
import sys
from collections.abc import Iterable
from itertools import chain
from types import FunctionType
from typing import Any

import cloudpickle

from twelve.agents.base import Agent, BuiltIn
from twelve.agents.identity import Survey
from twelve.agents.specs.loading import agent_for
from twelve.envs.options import Setup
from twelve.support import sources
from twelve.support.errors import TwelveError


def user_modules(agents: Iterable[Agent | type]) -> set[str]:
    """The modules of users' own code in these agents or classes, other than installed ones."""
    parts = ((each,) if isinstance(each, type) else (type(each), vars(each)) for each in agents)
    found = Survey(*chain.from_iterable(parts)).modules
    files = {name: sources.file_of(module) for name, module in found.items()}
    return {name for name, file in files.items() if file and not sources.is_installed(file)}


class Packed:
    """An agent as it stands now. Each piece of work unpacks a fresh copy, so that what a user's
    agent keeps on `self` cannot make results depend on how the pieces are shared out.

    With `has_no_files`, the workers cannot import the user's modules, which go along by value.
    """

    def __init__(self, agent: Agent, setup: Setup, has_no_files: bool = False) -> None:
        self._name, self._setup = agent.name, setup
        modules = {name: sys.modules[name] for name in user_modules([agent])}
        self._sources = (
            {} if has_no_files else {k: sources.as_imported(v) for k, v in modules.items()}
        )
        self._content: Agent | bytes | None = agent
        if modules or not isinstance(agent, BuiltIn):
            self._content = _pickled(agent, modules if has_no_files else ())
        self._original = agent if isinstance(self._content, bytes) else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_original": None}

    def unpack(self) -> Agent:
        if self._original is not None:
            return _copied(self._original)
        content = self._content
        if content is None:
            return agent_for(self._name, self._setup)
        try:
            agent: Agent = pickle.loads(content) if isinstance(content, bytes) else content
        except Exception as error:
            raise TwelveError(f"a worker cannot load agent {self._name!r}: {error!r}") from error
        for name, source in self._sources.items():
            if name in sys.modules and sources.as_imported(sys.modules[name]) != source:
                raise TwelveError(
                    f"the module {name} of agent {self._name!r} was edited after it was imported, "
                    "so workers would play other code; reload it, or start again"
                )
        return agent


def _copied(agent: Agent) -> Agent:
    """Its data as a worker would get them, but its very own code.

    In the process that defined it, cloudpickle would give a notebook's class new methods, which no
    longer see the notebook's variables. `deepcopy` refuses tensors that pickle takes.
    """
    file, code = io.BytesIO(), []

    class Writer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: object) -> int | None:
            if not isinstance(thing, type | FunctionType):
                return None
            code.append(thing)
            return len(code) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return code[index]

    Writer(file).dump(agent)
    file.seek(0)
    twin: Agent = Reader(file).load()
    return twin


def _pickled(agent: Agent, by_value: Iterable[str]) -> bytes | None:
    """None for an agent that has to be made again from its name, such as one with a connection."""
    added = {*by_value} - cloudpickle.list_registry_pickle_by_value()
    try:
        with sources.pickled_by_value(cloudpickle, added):
            return bytes(cloudpickle.dumps(agent))
    except Exception as error:
        if vars(agent).get("_loaded_from") and not added:
            return None
        raise TwelveError(
            f"agent {agent.name!r} cannot be copied for workers ({error}); name it as "
            "module:Class, or let it open what cannot be pickled at its first decision"
        ) from error
