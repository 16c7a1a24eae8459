"""Each game's scripted styles, network features and search settings."""

from enum import IntEnum
from typing import Any, NamedTuple

from twelve.agents.brothers import features as brothers_features
from twelve.agents.brothers import outlook as brothers_outlook
from twelve.agents.brothers import scripted as brothers_scripted
from twelve.agents.labors import features as labors_features
from twelve.agents.labors import outlook as labors_outlook
from twelve.agents.labors import scripted as labors_scripted


class Roster(NamedTuple):
    styles: type[IntEnum]
    held_out: str  # the style that no shipped agent was trained or tuned against
    features: Any  # a module with SUMMARY_SIZE, ACTION_SIZE and ACTION_GROUPS
    outlook: Any  # a module that implements the hooks for search
    simulations: int  # the default search budget, 10 to 20 ms a decision
    turns: int  # the default length of a simulation, in turns for each seat

    @property
    def names(self) -> list[str]:
        return [style.name.lower() for style in self.styles]


ROSTERS = {
    "labors": Roster(labors_scripted.Style, "planner", labors_features, labors_outlook, 4400, 3),
    "brothers": Roster(
        brothers_scripted.Style, "schemer", brothers_features, brothers_outlook, 2000, 3
    ),
}
