"""Players and network features for Twelve Brothers."""

from twelve.agents.brothers import features, inputs, outlook, scripted
from twelve.agents.roster import ROSTERS, Roster, Search

__all__ = ["features", "outlook"]  # importing them hands their hooks over

ROSTERS["brothers"] = Roster(scripted.Style, inputs.FEATURES, Search(simulations=2000, turns=3))
