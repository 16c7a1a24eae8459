"""Finds the figures of the agents that played a game: their action probabilities and values.

A replay (a saved game) may have recorded them. Otherwise the agent that played is loaded and asked
again. Another agent's figures are never shown in their place, so a seat may have none.
"""

from collections.abc import Sequence
from typing import NamedTuple

from twelve.agents.base import Agent, BuiltIn
from twelve.agents.neural.policy import Policy
from twelve.agents.remote import remotes_in
from twelve.agents.specs.names import CHAT_PREFIX
from twelve.page.opinions import DEFAULT_UNIT, Onlooker, Opinion, value_unit
from twelve.page.players import HUMAN, identity_at, played_in_seat, stored_player
from twelve.page.recorded import Recorded
from twelve.support.errors import TwelveError


class PlayerFigures(NamedTuple):
    """The figures of a game's players.

    Attributes:
        opinions: The figures for each decision, by that decision's index among the game's actions.
        why_missing: For each seat of an agent that has no figures, the reason.
    """

    opinions: dict[int, Opinion]
    why_missing: dict[int, str]


class _Unavailable(Exception):
    """A seat has no figures. The message says why."""


def player_figures(
    replay: Recorded, seats: Sequence[int], supplied: Sequence[Agent]
) -> PlayerFigures:
    """Return the figures for some seats.

    Args:
        replay: The game.
        seats: The seats whose figures are wanted.
        supplied: Agents that the user says played in it, such as their own.

    Raises:
        TwelveError: If a supplied agent did not play.
    """
    for agent in supplied:
        if not any(played_in_seat(agent, replay, seat) for seat in range(replay.setup.players)):
            raise TwelveError(
                f"{agent.name} did not play in this game, or has changed since; "
                "any agent can review it"
            )
    recorded = _recorded_by_seat(replay)
    figures = PlayerFigures({}, {})
    for seat in seats:
        try:
            figures.opinions.update(recorded.get(seat) or _ask_player_again(replay, seat, supplied))
        except _Unavailable as reason:
            figures.why_missing[seat] = str(reason)
    return figures


def value_unit_at(replay: Recorded, seat: int, supplied: Sequence[Agent]) -> str:
    """Return what a seat's values are measured in: "points" or "reward".

    A replay does not store the unit, so the seat's agent is loaded to find it.
    """
    if not replay.agents or replay.agents[seat] == HUMAN:
        return DEFAULT_UNIT
    try:
        return value_unit(_supplied_player(replay, seat, supplied) or stored_player(replay, seat))
    except TwelveError:
        return DEFAULT_UNIT


def _supplied_player(replay: Recorded, seat: int, supplied: Sequence[Agent]) -> Agent | None:
    return next((agent for agent in supplied if played_in_seat(agent, replay, seat)), None)


def _recorded_by_seat(replay: Recorded) -> dict[int, dict[int, Opinion]]:
    """Return the figures that the replay holds, by seat and then by decision."""
    by_seat: dict[int, dict[int, Opinion]] = {}
    for step, (env, action) in enumerate(replay.steps()):
        if action is not None and step in replay.assessments:
            seat = env.seat_of(env.agent_selection)
            by_seat.setdefault(seat, {})[step] = Opinion(action, *replay.assessments[step])
    return by_seat


def _ask_player_again(replay: Recorded, seat: int, supplied: Sequence[Agent]) -> dict[int, Opinion]:
    """Compute the figures of a seat's agent at each of its decisions, or raise `_Unavailable`."""
    if not replay.agents:
        raise _Unavailable("the replay does not say who played")
    name = replay.agents[seat]
    if name == HUMAN:
        return {}
    player = _supplied_player(replay, seat, supplied)
    is_chat_model = bool(remotes_in(player)) if player else name.startswith(CHAT_PREFIX)
    if is_chat_model:
        raise _Unavailable(f"{name} gave none, and a chat model is not asked again")
    if player is None:
        player = _load_player(replay, seat)

    # A built-in agent that does not override `explain`, such as a scripted one, has no figures.
    if not isinstance(player, BuiltIn) or type(player).explain is not BuiltIn.explain:
        opinions = Onlooker(player, replay, [seat]).opinions_on(replay.actions)
        if not opinions or any(opinion.has_figures for opinion in opinions.values()):
            return opinions
    raise _Unavailable(f"{name} gives no probabilities or values")


def _load_player(replay: Recorded, seat: int) -> Agent:
    """Load the agent that the replay names, if it is certain to be the one that played."""
    name = replay.agents[seat]
    try:
        player = stored_player(replay, seat)
    except TwelveError as error:
        raise _Unavailable(f"{error}; --agent can name the one that played") from None
    # The trained agents that come with the package, named "champion...", never change. A user's
    # training run may have gone on since the game, so the replay must have a digest of its weights.
    is_users_run = isinstance(player, Policy) and not name.startswith("champion")
    if is_users_run and not identity_at(replay, seat):
        raise _Unavailable(
            f"the replay does not say which weights {name} had; --agent can vouch for them"
        )
    return player
