"""Registers what the built-in agents need to play the game Twelve Labors.

That is its scripted strategies, the inputs of its networks, and its settings for tree search and
for the lookahead, which simulates the rest of a turn.
"""

from twelve.agents.labors import (
    belief_features,
    features,
    habits,
    inputs,
    outlook,
    scripted,
    value_features,
    worlds,
)
from twelve.agents.roster import ROSTERS, Lookahead, Roster, Search, Secrets
from twelve.envs.labors.cards import KIND_COUNT
from twelve.envs.labors.state import Action

__all__ = ["features", "outlook", "worlds"]  # importing them registers their compiled functions

ROSTERS["labors"] = Roster(
    styles=scripted.Style,
    features=inputs.FEATURES,
    search=Search(simulations=4400, turns=3),
    secrets=Secrets(KIND_COUNT, belief_features.BELIEF_FEATURES),
    lookahead=Lookahead(
        value_features.VALUE_FEATURES,
        win_points=12.0,  # twice the most that one turn can score
        point_worth=0.05,  # a point's worth in wins, the same as in the shaped reward
        max_depth=16,  # a turn has at most seven steps, and each may add a chance node
        die_sides=6,
        first_discard=Action.DISCARD.value,
    ),
    habits=habits.HABITS,
)
