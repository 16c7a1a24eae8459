"""Twelve Brothers."""

from twelve.envs.brothers import cards, rules, sight, state, view
from twelve.envs.core.game import Game
from twelve.envs.core.state import Event

__all__ = ["GAME", "rules"]  # importing the rules registers them with the engine

GAME = Game(
    name="brothers",
    title="Twelve Brothers",
    version=0,
    player_counts=range(2, state.MAX_PLAYERS + 1),
    default_players=4,
    is_zero_sum=False,
    lengths=range(2, cards.BROTHER_COUNT + 1),
    state=state.STATE,
    hand_limit=state.HAND_LIMIT,
    copies=cards.COPIES,
    layout=sight.LAYOUT,
    action_names=state.ACTION_NAMES,
    kind_names=cards.KIND_NAMES,
    phases=state.Phase,
    piles={"deck": "deck_size", "fate": "fate_size"},
    subjects={event: cards.BROTHER_NAMES for event in Event if event >= Event.ACTIVATE},
    view=view.view,
)
