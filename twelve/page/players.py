"""Finds again the very agent that a replay names. No name in a file ever gets code loaded."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse

from twelve.agents.base import Agent, identity_of
from twelve.agents.identity import are_comparable
from twelve.agents.neural.storage import DESCRIPTION_FILE
from twelve.agents.specs.loading import agent_as_stored, agent_for
from twelve.agents.specs.names import CHAT_PREFIX, may_run_code, split_options
from twelve.page.recorded import Recorded
from twelve.support.errors import TwelveError
from twelve.support.files import user_path

HUMAN = "human"  # a person's name in a replay


def played_at(agent: Agent, replay: Recorded, seat: int) -> bool:
    """By its identity, or by its name in a replay that has none that can be compared."""
    stored, identity = identity_at(replay, seat), identity_of(agent)
    if are_comparable(stored, identity):
        return identity == stored
    return bool(replay.agents) and agent.name == replay.agents[seat]


def identity_at(replay: Recorded, seat: int) -> str | None:
    return replay.identities[seat] if replay.identities else None


def stored_player(replay: Recorded, seat: int) -> Agent:
    """The built-in agent or stored policy at `seat`. The error says why there is none."""
    name = replay.agents[seat]
    if may_run_code(name):
        act = "ask" if name.startswith(CHAT_PREFIX) else "import"
        raise TwelveError(f"the file would {act} {name}, which no file may do by itself")
    reason = f"{name} has changed since this game"
    try:
        agent = agent_as_stored(name, identity_at(replay, seat), replay.setup)
        if played_at(agent, replay, seat):
            return agent
    except (TwelveError, OSError):
        reason = f"{name} cannot be loaded from this folder"
    if identity_at(replay, seat):
        for earlier in filterfalse(may_run_code, _checkpoints(name)):
            with suppress(TwelveError, OSError):
                if played_at(agent := agent_for(earlier, replay.setup), replay, seat):
                    return agent
    raise TwelveError(reason)


def _checkpoints(name: str) -> Iterator[str]:
    """A run's checkpoints, latest first."""
    stem, options = split_options(name)
    flag = f":deterministic={options['deterministic']}" if "deterministic" in options else ""
    found = user_path(stem).glob(f"checkpoints/*/{DESCRIPTION_FILE}")
    with suppress(OSError, ValueError):  # the name may be no path at all
        yield from (f"{file.parent}{flag}" for file in sorted(found, reverse=True))
