"""Twelve Labors of Hercules."""

from twelve.envs.core.game import Game
from twelve.envs.core.state import Event
from twelve.envs.labors import cards, sight, state, view

_QUEST_NAMES = (*cards.LABOR_NAMES, *cards.ADVENTURE_NAMES)

GAME = Game(
    name="labors",
    title="Twelve Labors of Hercules",
    version=0,
    player_counts=range(2, state.MAX_PLAYERS + 1),
    default_players=2,
    is_zero_sum=True,
    lengths=range(1, cards.LABOR_COUNT + 1),
    state=state.STATE,
    hand_limit=state.HAND_LIMIT,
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
    subjects={
        **dict.fromkeys((Event.MOVE, Event.TRAVEL), cards.SPACE_NAMES),
        **dict.fromkeys(
            (Event.LABOR, Event.NEW_LABOR, Event.ADVENTURE, Event.NEW_ADVENTURE), _QUEST_NAMES
        ),
    },
    view=view.view,
)
