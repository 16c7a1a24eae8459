"""Looks games up by name. Each game registers itself here when its folder is imported."""

import gymnasium
import pettingzoo

from twelve.envs.core.game import Game
from twelve.support.errors import TwelveError, unknown

GAMES: dict[str, Game] = {}


def register(game: Game) -> None:
    """Make `game` known to every API, and give it its PettingZoo and Gymnasium ids.

    Args:
        game: The description of the game, whose `name` users will pass to `twelve.env` and the
            rest.

    Raises:
        TwelveError: If a game of that name is registered already.
    """
    if game.name in GAMES:
        raise TwelveError(f"there is already a game named {game.name!r}")
    GAMES[game.name] = game
    kwargs = {"game": game.name}
    pettingzoo.register("aec", game.env_id, "twelve.envs.aec:TwelveEnv", kwargs=kwargs)
    gym_id = f"twelve/{game.name.title()}-v{game.version}"
    gymnasium.register(gym_id, "twelve.agents.arena.gym_env:TwelveGymEnv", kwargs=kwargs)


def game_named(name: str) -> Game:
    """Return the registered game of that name, or raise a `TwelveError` that lists the names."""
    if not isinstance(name, str) or name not in GAMES:
        raise unknown("game", name, GAMES)
    return GAMES[name]
