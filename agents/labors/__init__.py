"""Players and network features for Twelve Labors."""

from twelve.agents.labors import features, inputs, outlook, scripted
from twelve.agents.roster import ROSTERS, Roster, Search

__all__ = ["features", "outlook"]  # importing them hands their hooks over

ROSTERS["labors"] = Roster(scripted.Style, inputs.FEATURES, Search(simulations=4400, turns=3))
