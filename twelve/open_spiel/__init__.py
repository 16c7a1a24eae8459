"""The games for OpenSpiel. Importing this registers `twelve_labors` and `twelve_brothers`."""

try:
    import pyspiel  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "pyspiel":
        raise
    raise ModuleNotFoundError(
        "twelve.open_spiel needs the `open-spiel` extra: pip install 'twelve-games[open-spiel]'",
        name="pyspiel",
    ) from None

from twelve.open_spiel.bots import BotAgent
from twelve.open_spiel.game import SpielGame, register_games
from twelve.open_spiel.search import ISMCTS, GreedyEvaluator
from twelve.open_spiel.state import SpielState

__all__ = ["ISMCTS", "BotAgent", "GreedyEvaluator", "SpielGame", "SpielState"]

register_games()
