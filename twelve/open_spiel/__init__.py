"""Offers the card games Labors and Brothers to OpenSpiel, and OpenSpiel's bots as our agents.

Importing this package registers `twelve_labors` and `twelve_brothers` with `pyspiel`.

Example:
    >>> import pyspiel
    >>> import twelve.open_spiel
    >>> game = pyspiel.load_game("twelve_labors", {"players": 3})
    >>> state = game.deal(seed=0)
"""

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
