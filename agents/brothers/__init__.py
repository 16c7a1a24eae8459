"""What Twelve Brothers supplies to the built-in agents: scripted styles, features and search."""

from twelve.agents.brothers import belief_features, features, inputs, outlook, scripted
from twelve.agents.roster import ROSTERS, Roster, Search, Secrets
from twelve.envs.brothers.cards import BROTHER_COUNT

__all__ = ["features", "outlook"]  # importing them registers their hooks

ROSTERS["brothers"] = Roster(
    styles=scripted.Style,
    features=inputs.FEATURES,
    search=Search(simulations=2000, turns=3, typical_gain=0.02),
    secrets=Secrets(BROTHER_COUNT, belief_features.BELIEF_FEATURES),
)
