"""Players and network features for Twelve Labors."""

from twelve.agents.labors import clues, features, inputs, outlook, scripted, traits, worlds
from twelve.agents.roster import ROSTERS, Roster, Search, Secrets
from twelve.envs.labors.cards import KIND_COUNT

__all__ = ["features", "outlook", "worlds"]  # importing them hands their hooks over

ROSTERS["labors"] = Roster(
    scripted.Style,
    inputs.FEATURES,
    Search(simulations=4400, turns=3),
    Secrets(KIND_COUNT, clues.CLUES),
    traits.TRAITS,
)
