"""Random, scripted, search and neural agents, and the envs that seat them as opponents."""

from twelve.agents import brothers, labors

__all__ = ["brothers", "labors"]  # importing a game's folder adds it to `roster.ROSTERS`
