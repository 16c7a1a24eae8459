"""The games, by name. Each registers itself when its folder is imported."""

import gymnasium
import pettingzoo

from twelve.envs.core.game import Game
from twelve.support.errors import TwelveError, unknown

GAMES: dict[str, Game] = {}


def register(game: Game) -> None:
    """Make `game` known to every API, and give it its PettingZoo and Gymnasium ids."""
    if game.name in GAMES:
        raise TwelveError(f"there is already a game named {game.name!r}")
    GAMES[game.name], named = game, {"game": game.name}
    pettingzoo.register("aec", game.env_id, "twelve.envs.aec:TwelveEnv", kwargs=named)
    gym_id = f"twelve/{game.name.title()}-v{game.version}"
    gymnasium.register(gym_id, "twelve.agents.arena.gym_env:TwelveGymEnv", kwargs=named)


def game_named(name: str) -> Game:
    if not isinstance(name, str) or name not in GAMES:
        raise unknown("game", name, GAMES)
    return GAMES[name]
