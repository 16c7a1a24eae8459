"""Players and network features for Twelve Brothers."""

from twelve.agents.brothers import belief_features, features, inputs, outlook, scripted
from twelve.agents.roster import ROSTERS, Roster, Search, Secrets
from twelve.envs.brothers.cards import BROTHER_COUNT

__all__ = ["features", "outlook"]  # importing them hands their hooks over

ROSTERS["brothers"] = Roster(
    scripted.Style,
    inputs.FEATURES,
    Search(simulations=2000, turns=3, usual_gain=0.02),
    Secrets(BROTHER_COUNT, belief_features.BELIEF_FEATURES),
)
