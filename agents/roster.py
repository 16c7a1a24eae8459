"""Each game's scripted styles and network features."""

from enum import IntEnum
from typing import Any, NamedTuple

from twelve.agents.brothers import features as brothers_features
from twelve.agents.brothers import scripted as brothers_scripted
from twelve.agents.labors import features as labors_features
from twelve.agents.labors import scripted as labors_scripted


class Roster(NamedTuple):
    styles: type[IntEnum]
    held_out: str  # the style that no shipped agent was trained or tuned against
    features: Any  # a module with SUMMARY_SIZE, ACTION_SIZE and ACTION_GROUPS

    @property
    def names(self) -> list[str]:
        return [style.name.lower() for style in self.styles]


ROSTERS = {
    "labors": Roster(labors_scripted.Style, "planner", labors_features),
    "brothers": Roster(brothers_scripted.Style, "schemer", brothers_features),
}
