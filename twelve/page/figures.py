"""The probabilities and values that a page shows for a seat: the player's own, or none."""

from collections.abc import Sequence
from contextlib import suppress

from twelve.agents.base import Agent, BuiltIn
from twelve.agents.neural.policy import Policy
from twelve.agents.remote import remotes_in
from twelve.agents.specs.names import CHAT_PREFIX
from twelve.page.opinions import Onlooker, Opinion, unit_of
from twelve.page.players import HUMAN, identity_at, played_at, stored_player
from twelve.page.recorded import Recorded
from twelve.support.errors import TwelveError


def own_figures(
    replay: Recorded, seats: Sequence[int], named: Sequence[Agent]
) -> tuple[dict[int, Opinion], dict[int, str]]:
    """The figures by decision, and for each agent's seat that has none, why."""
    for agent in named:
        if not any(played_at(agent, replay, seat) for seat in range(replay.setup.players)):
            raise TwelveError(
                f"{agent.name} did not play in this game, or has changed since; "
                "any agent can review it"
            )
    figures: dict[int, Opinion] = {}
    reasons = {}
    recorded = _recorded(replay)
    for seat in seats:
        try:
            figures |= recorded.get(seat) or _worked_out(replay, seat, named)
        except _Unavailable as reason:
            reasons[seat] = str(reason)
    return figures, reasons


def unit_at(replay: Recorded, seat: int, named: Sequence[Agent]) -> str:
    """What the seat's own values count. A replay keeps only their numbers."""
    with suppress(TwelveError):
        if replay.agents and replay.agents[seat] != HUMAN:
            return unit_of(_named_player(replay, seat, named) or stored_player(replay, seat))
    return "reward"


def _named_player(replay: Recorded, seat: int, named: Sequence[Agent]) -> Agent | None:
    return next((agent for agent in named if played_at(agent, replay, seat)), None)


class _Unavailable(Exception):
    """Why a seat has no figures."""


def _recorded(replay: Recorded) -> dict[int, dict[int, Opinion]]:
    by_seat: dict[int, dict[int, Opinion]] = {}
    for index, (env, action) in enumerate(replay.steps()):
        if action is not None and index in replay.assessments:
            seat = env.seat_of(env.agent_selection)
            by_seat.setdefault(seat, {})[index] = Opinion(action, *replay.assessments[index])
    return by_seat


def _worked_out(replay: Recorded, seat: int, named: Sequence[Agent]) -> dict[int, Opinion]:
    if not replay.agents:
        raise _Unavailable("the replay does not say who played")
    name = replay.agents[seat]
    if name == HUMAN:
        return {}
    player = _named_player(replay, seat, named)
    if remotes_in(player) if player else name.startswith(CHAT_PREFIX):
        raise _Unavailable(f"{name} gave none, and a chat model is not asked again")
    if player is None:
        try:
            player = stored_player(replay, seat)
        except TwelveError as error:
            raise _Unavailable(f"{error}; --agent can name the one that played") from None
        is_run = isinstance(player, Policy) and not name.startswith("champion")
        if is_run and not identity_at(replay, seat):
            raise _Unavailable(
                f"the replay does not say which weights {name} had; --agent can vouch for them"
            )
    if not isinstance(player, BuiltIn) or type(player).explain is not BuiltIn.explain:
        opinions = Onlooker(player, replay, [seat]).opinions_on(replay.actions)
        if not opinions or any(each[1:3] != (None, None) for each in opinions.values()):
            return opinions
    raise _Unavailable(f"{name} gives no probabilities or values")
