"""Registers what the built-in agents need to play the game Twelve Brothers.

That is its scripted strategies, the inputs of its networks, and its settings for search.
"""

from twelve.agents.brothers import belief_features, features, habits, inputs, outlook, scripted
from twelve.agents.roster import ROSTERS, Roster, Search, Secrets
from twelve.envs.brothers.cards import BROTHER_COUNT

__all__ = ["features", "outlook"]  # importing them registers their compiled functions

ROSTERS["brothers"] = Roster(
    styles=scripted.Style,
    features=inputs.FEATURES,
    search=Search(simulations=2000, turns=3, typical_gain=0.02),
    secrets=Secrets(BROTHER_COUNT, belief_features.BELIEF_FEATURES),
    habits=habits.HABITS,
)
