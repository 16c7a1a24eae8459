"""Seats the agents in a person's game, and checks that they are the same when it is resumed.

The saved game has each opponent's name and identity, which is a digest of its code and weights. A
digest can miss a change in a user's own agent, so such an agent is also asked again at its saved
decisions, and must make the same moves.
"""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from twelve.agents.arena.seating import fill_seats
from twelve.agents.base import Agent, consult
from twelve.agents.identity import are_comparable
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.envs.aec import TwelveEnv
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.evaluation.results.known_agents import KnownAgents
from twelve.page.opinions import noise_at
from twelve.page.players import HUMAN, identity_at, stored_player
from twelve.support.errors import TwelveError

_RANDOMNESS_TRIES = 100  # How often an agent is asked, to see whether its choice varies.


def seat_opponents(setup: Setup, against: Sequence[AgentLike], person: int) -> dict[int, AgentSpec]:
    """Return the opponent in each seat, repeating `against` in order from the left of `person`."""
    specs = [] if HUMAN in against else specs_of(against, setup)
    if not specs or any(spec.name == HUMAN for spec in specs):
        raise TwelveError("only one person can play; --against takes agents")
    opponents = {}
    for distance, index in enumerate(fill_seats(len(specs), setup.players - 1), start=1):
        opponents[(person + distance) % setup.players] = specs[index]
    return opponents


def opponents_of(replay: Replay, against: Sequence[AgentLike]) -> dict[int, AgentSpec]:
    """Return a saved game's opponents, which are those in the file unless `against` names some."""
    if against:
        return seat_opponents(replay.setup, _as_stored(against, replay), replay.agents.index(HUMAN))
    specs = {}
    for seat, name in enumerate(replay.agents):
        if name != HUMAN:
            try:
                specs[seat] = AgentSpec(stored_player(replay, seat), replay.setup)
            except TwelveError as error:
                raise TwelveError(f"{error}; name the game's opponents with --against") from None
            specs[seat].name = name
    return specs


def _as_stored(against: Sequence[AgentLike], replay: Replay) -> list[AgentLike]:
    """Replace each name that the saved game also has by the very agent that began that game.

    By now the same name could load a newer version of a trained agent in the package, or a training
    run that has gone on since.
    """
    by_name: dict[str, Agent] = {}
    for name in {*replay.agents} - {HUMAN}:
        with suppress(TwelveError):
            by_name[name] = stored_player(replay, replay.agents.index(name))
            by_name[name].name = name
    return [by_name.get(agent, agent) if isinstance(agent, str) else agent for agent in against]


class OpponentCheck:
    """Checks that a game's opponents are those that began it.

    Args:
        replay: The game so far.
        specs: The opponent in each seat but the person's.
        saved_in: The file that the game is resumed from. A new game has none, and is not checked.
        same_agents: Whether to accept an opponent whose moves or chat server differ.

    Attributes:
        replay: The game, with these opponents' names and identities.
    """

    def __init__(
        self,
        replay: Replay,
        specs: dict[int, AgentSpec],
        saved_in: Path | None = None,
        same_agents: bool = False,
    ) -> None:
        self._specs = specs
        records = copy.deepcopy(dict(replay.agent_records))
        self._known = KnownAgents(records, saved_in, same_agents)
        names = [HUMAN] * replay.setup.players
        identities: list[str | None] = [None] * replay.setup.players
        for seat, spec in specs.items():
            names[seat] = spec.name
            identities[seat] = spec.identity
            if saved_in:
                _check_identity(replay, seat, spec, saved_in)
                stored = identity_at(replay, seat)
                if spec.is_checked and not are_comparable(stored, spec.identity):
                    # The saved identity has an older format. Keep it, since that format tells
                    # `report_other_move` that the game was played without seeding the agent.
                    identities[seat] = stored
            self._known.check_servers(str(seat), spec, has_answered=saved_in is not None)
        self.replay = replace(replay, agents=names, identities=identities, agent_records=records)

    def report_other_move(self, agent: Agent, env: TwelveEnv, seat: int) -> None:
        """Called when the opponent in `seat` does not repeat its saved move in `env`.

        Raises:
            TwelveError: If that shows that a user's agent has changed, unless `same_agents` is set.
        """
        spec = self._specs[seat]
        # In games saved by releases up to 0.3.0, the agent's random generators were not seeded.
        # There, a different move proves nothing if the agent chooses at random.
        was_seeded = are_comparable(identity_at(self.replay, seat), spec.identity)
        if spec.is_checked and (was_seeded or not _is_left_to_chance(agent, env)):
            difference = f"its move on turn {env.games['turn'][0]} is now another"
            self._known.report_other_play(spec.name, difference)


def _check_identity(replay: Replay, seat: int, spec: AgentSpec, saved_in: Path) -> None:
    """Refuse an opponent with another identity, or with another name if none was saved."""
    stored = identity_at(replay, seat)
    if stored is None and spec.name != replay.agents[seat]:
        raise TwelveError(f"{spec.name} is not the {replay.agents[seat]} that began {saved_in}")
    known = KnownAgents({"identities": {str(seat): stored}}, saved_in, same_agents=False)
    known.check_identity(str(seat), spec.name, spec.identity)


def _is_left_to_chance(agent: Agent, env: TwelveEnv) -> bool:
    """Return whether the agent gives different answers when it is asked the same thing."""
    choices = (consult(agent, env.clone(), False, noise_at(env)) for _ in range(_RANDOMNESS_TRIES))
    first = next(choices).actions
    return any(choice.actions != first for choice in choices)
