"""Agents on their way to workers."""

from collections.abc import Iterable

from twelve.agents.base import Agent
from twelve.agents.identity import Survey
from twelve.support import sources


def user_modules(agents: Iterable[Agent]) -> set[str]:
    """The top modules of users' own code in these agents, other than installed ones."""
    found = Survey(*(part for agent in agents for part in (type(agent), vars(agent)))).modules
    files = {name.partition(".")[0]: sources.file_of(module) for name, module in found.items()}
    return {name for name, file in files.items() if file and not sources.is_installed(file)}
