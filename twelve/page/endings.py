"""Says who won a finished game and why, for the web page and the terminal."""

from typing import NamedTuple

from twelve.envs.aec import TwelveEnv
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.observing import with_open_hands
from twelve.envs.render.narration import joined, outcome
from twelve.envs.render.scene import Scene
from twelve.envs.render.tabletop import Tabletop


class Ending(NamedTuple):
    """The end of a game in words.

    Attributes:
        headline: Who won, as in "You win!".
        reason: Why the game ended.
        winners: The seats that won.
        results: What each seat ended with, such as its points, as far as the viewer can see.
    """

    headline: str
    reason: str
    winners: list[int]
    results: list[str]


def laid_open(env: TwelveEnv, seat: int | None) -> Scene:
    """Return the game as `seat` would see it if all hands and secrets were turned face up."""
    return Scene(env.setup, with_open_hands(env.setup, env.games), seat, [])


def ending_of(env: TwelveEnv, tabletop: Tabletop, is_played: bool) -> Ending:
    """Describe the end of a game.

    Args:
        env: The finished game.
        tabletop: The game as one seat sees it. The results show only what is visible there.
        is_played: Whether a person played in that seat. The headline then calls them "you".
    """
    seats = range(env.setup.players)
    results = [tabletop.result(seat) for seat in seats]
    if env.games["status"][0] == Status.TRUNCATED:
        reason = outcome(env.setup, env.games)[0].removesuffix(" Nobody wins.")
        return Ending("Nobody wins.", reason, [], results)
    rewards = single.final_rewards(env.games)
    winners = [seat for seat in seats if rewards[seat] > 0]
    person = tabletop.scene.seat if is_played else None
    headline = _headline(env.possible_agents, winners, person)
    return Ending(headline, tabletop.why_it_ended(), winners, results)


def _headline(seat_names: list[str], winners: list[int], person: int | None) -> str:
    others = [seat_names[seat] for seat in winners if seat != person]
    if person in winners:
        return f"You win, with {joined(others)}!" if others else "You win!"
    verb = "win" if len(others) > 1 else "wins"
    sentence = f"{joined(others, 'Nobody')} {verb}."
    return sentence if person is None else f"You lose. {sentence}"
