"""Players and network features for Twelve Labors."""

from twelve.agents.labors import (
    belief_features,
    features,
    inputs,
    outlook,
    scripted,
    value_features,
    worlds,
)
from twelve.agents.roster import ROSTERS, Lookahead, Roster, Search, Secrets
from twelve.envs.labors.cards import KIND_COUNT
from twelve.envs.labors.state import Action

__all__ = ["features", "outlook", "worlds"]  # importing them hands their hooks over

ROSTERS["labors"] = Roster(
    scripted.Style,
    inputs.FEATURES,
    Search(simulations=4400, turns=3),
    Secrets(KIND_COUNT, belief_features.BELIEF_FEATURES),
    Lookahead(
        value_features.VALUE_FEATURES,
        win_points=12.0,  # twice the most that one turn can score
        point_worth=0.05,  # as in the shaped reward
        most_nodes=16,  # a turn has at most seven steps, and each may have its luck
        die_sides=6,
        first_discard=Action.DISCARD.value,
    ),
)
