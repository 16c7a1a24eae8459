"""Twelve Labors of Hercules, a race to collect cards and spend them on quests that score points.

Importing this package registers `GAME`, which tells the shared code where each part of the game
is. To check the game against its rulebook, read `cards.py` and then `rules.py`.
"""

from typing import TYPE_CHECKING

from twelve.envs.core.game import Game
from twelve.envs.labors import (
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
from twelve.envs.registry import register

if TYPE_CHECKING:
    from twelve.envs.positions import PositionFormat

__all__ = ["GAME", "rules"]  # Importing `rules` registers its functions with the engine.


def _position_format() -> "PositionFormat":
    """Import the position format only when it is needed, since pydantic is slow to import."""
    from twelve.envs.labors.position import FORMAT

    return FORMAT


GAME = Game(
    name="labors",
    title="Twelve Labors of Hercules",
    version=0,
    player_counts=range(2, state.MAX_PLAYERS + 1),
    default_players=2,
    is_zero_sum=True,
    has_scores=True,
    options=options.OPTIONS,
    check=options.check,
    state=state.STATE,
    hand_limit=options.HAND_LIMIT,
    copies=cards.COPIES,
    layout=sight.LAYOUT,
    action_names=state.ACTION_NAMES,
    kind_names=cards.KIND_NAMES,
    phases=state.Phase,
    piles={
        "deck": "deck_size",
        "labor_deck": "labor_deck_size",
        "adventure_deck": "adventure_deck_size",
    },
    secrets={},
    events=events.LaborsEvent,
    accounts=events.ACCOUNTS,
    view=view.view,
    words=narration,
    rulebook=rulebook.rulebook,
    positions=_position_format,
    tabletop=tabletop.LaborsTabletop,
)
register(GAME)
