"""Twelve Brothers, a card game in which twelve brothers compete for a throne.

Each player is secretly dealt a few of them, and wins if one of those is the last alive.

Importing this package registers `GAME`, which tells the shared code where each part of the game
is. To check the game against its rulebook, read `cards.py` and then `rules.py`.
"""

from typing import TYPE_CHECKING

from twelve.envs.brothers import (
    cards,
    events,
    narration,
    options,
    rulebook,
    rules,
    sight,
    state,
    tabletop,
    view,
)
from twelve.envs.core.game import Game
from twelve.envs.registry import register

if TYPE_CHECKING:
    from twelve.envs.positions import PositionFormat

__all__ = ["GAME", "rules"]  # Importing `rules` registers its functions with the engine.


def _position_format() -> "PositionFormat":
    """Import the position format only when it is needed, since pydantic is slow to import."""
    from twelve.envs.brothers.position import FORMAT

    return FORMAT


GAME = Game(
    name="brothers",
    title="Twelve Brothers",
    version=0,
    player_counts=range(2, state.MAX_PLAYERS + 1),
    default_players=4,
    is_zero_sum=False,
    has_scores=False,
    options=options.OPTIONS,
    check=options.check,
    state=state.STATE,
    hand_limit=options.HAND_LIMIT,
    copies=cards.COPIES,
    layout=sight.LAYOUT,
    action_names=state.ACTION_NAMES,
    kind_names=cards.KIND_NAMES,
    phases=state.Phase,
    piles={"deck": "deck_size", "fate": "fate_size"},
    secrets={"favorites": cards.BROTHER_NAMES},
    events=events.BrothersEvent,
    accounts=events.ACCOUNTS,
    view=view.view,
    words=narration,
    rulebook=rulebook.rulebook,
    positions=_position_format,
    tabletop=tabletop.BrothersTabletop,
)
register(GAME)
