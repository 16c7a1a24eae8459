"""The games, by name."""

from twelve.envs import brothers, labors
from twelve.envs.core.game import Game
from twelve.support.errors import unknown

GAMES = {game.name: game for game in (labors.GAME, brothers.GAME)}


def game_named(name: str) -> Game:
    if not isinstance(name, str) or name not in GAMES:
        raise unknown("game", name, GAMES)
    return GAMES[name]
