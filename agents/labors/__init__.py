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
from twelve.agents.roster import ROSTERS, Roster, Search, Secrets
from twelve.envs.labors.cards import KIND_COUNT

__all__ = ["features", "outlook", "worlds"]  # importing them hands their hooks over

ROSTERS["labors"] = Roster(
    scripted.Style,
    inputs.FEATURES,
    Search(simulations=4400, turns=3),
    Secrets(KIND_COUNT, belief_features.BELIEF_FEATURES),
    value_features.VALUE_FEATURES,
)
