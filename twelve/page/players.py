"""Finds the exact agent that played in a seat of a recorded game.

A replay has each seat's name and identity, which is a digest of the agent's code and weights. The
file may come from a stranger, so a name in it never causes an import or a request to a server.
"""

from collections.abc import Iterator
from contextlib import suppress

from twelve.agents.base import Agent, identity_of
from twelve.agents.identity import are_comparable
from twelve.agents.neural.storage import DESCRIPTION_FILE
from twelve.agents.specs.loading import agent_as_stored, agent_for
from twelve.agents.specs.names import CHAT_PREFIX, may_run_code, split_options
from twelve.page.recorded import Recorded
from twelve.support.errors import TwelveError
from twelve.support.files import user_path

HUMAN = "human"  # The name that a person has in a replay.


def identity_at(replay: Recorded, seat: int) -> str | None:
    """Return the identity that the replay has for a seat, if it has one."""
    return replay.identities[seat] if replay.identities else None


def played_in_seat(agent: Agent, replay: Recorded, seat: int) -> bool:
    """Return whether `agent` is the one that played in `seat`.

    The identities are compared. If the replay has none, or one in an older format that cannot be
    compared, the names are compared instead.
    """
    stored_identity = identity_at(replay, seat)
    identity = identity_of(agent)
    if are_comparable(stored_identity, identity):
        return identity == stored_identity
    return bool(replay.agents) and agent.name == replay.agents[seat]


def stored_player(replay: Recorded, seat: int) -> Agent:
    """Load the built-in or trained agent that played in `seat`.

    If the name is a training run's folder and the run has trained further since the game, its
    checkpoints are searched for the agent that played.

    Raises:
        TwelveError: If that agent cannot be found, or loading it could run a user's code.
    """
    name = replay.agents[seat]
    if may_run_code(name):
        verb = "ask" if name.startswith(CHAT_PREFIX) else "import"
        raise TwelveError(f"the file would {verb} {name}, which no file may do by itself")
    identity = identity_at(replay, seat)
    try:
        agent = agent_as_stored(name, identity, replay.setup)
        if played_in_seat(agent, replay, seat):
            return agent
        reason = f"{name} has changed since this game"
    except (TwelveError, OSError):
        reason = f"{name} cannot be loaded from this folder"
    checkpoint = _matching_checkpoint(replay, seat) if identity else None
    if checkpoint is None:
        raise TwelveError(reason)
    return checkpoint


def _matching_checkpoint(replay: Recorded, seat: int) -> Agent | None:
    for checkpoint in _checkpoint_names(replay.agents[seat]):
        if may_run_code(checkpoint):
            continue
        with suppress(TwelveError, OSError):
            agent = agent_for(checkpoint, replay.setup)
            if played_in_seat(agent, replay, seat):
                return agent
    return None


def _checkpoint_names(run: str) -> Iterator[str]:
    """Yield the name by which to load each checkpoint of a run, the latest first."""
    stem, options = split_options(run)
    suffix = f":deterministic={options['deterministic']}" if "deterministic" in options else ""
    descriptions = user_path(stem).glob(f"checkpoints/*/{DESCRIPTION_FILE}")
    with suppress(OSError, ValueError):  # The name may be no path at all.
        for description in sorted(descriptions, reverse=True):
            yield f"{description.parent}{suffix}"
