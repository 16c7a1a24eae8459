"""How a game ended, in words for the page and the terminal."""

from typing import NamedTuple

from twelve.envs.aec import TwelveEnv
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.render.narration import joined, outcome
from twelve.envs.render.scene import Scene
from twelve.envs.render.tabletop import Tabletop


class Ending(NamedTuple):
    headline: str
    reason: str
    winners: list[int]
    results: list[str]  # by seat, as far as the table shows them


def laid_open(env: TwelveEnv, seat: int | None) -> Scene:
    """The table from a seat, with all that the others hold turned face up."""
    games = env.setup.copy_of(env.games)
    games["open_hands"] = 1
    return Scene(env.setup, games, seat, [])


def ending_of(env: TwelveEnv, table: Tabletop, is_played: bool) -> Ending:
    """If the game `is_played`, the headline speaks to the seat that sees `table`."""
    seats, names = range(env.setup.players), env.possible_agents
    results = [table.result(seat) for seat in seats]
    if env.games["status"][0] == Status.TRUNCATED:
        reason = outcome(env.setup, env.games)[0].removesuffix(" Nobody wins.")
        return Ending("Nobody wins.", reason, [], results)
    winners = [seat for seat in seats if single.final_rewards(env.games)[seat] > 0]
    others = [names[seat] for seat in winners if not (is_played and seat == table.scene.seat)]
    headline = f"{joined(others, 'Nobody')} {'win' if others[1:] else 'wins'}."
    if len(others) < len(winners):
        headline = f"You win, with {joined(others)}!" if others else "You win!"
    elif is_played:
        headline = f"You lose. {headline}"
    return Ending(headline, table.why_it_ended(), winners, results)
