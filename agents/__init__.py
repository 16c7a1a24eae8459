"""Random, scripted, search and neural players, and the envs that seat them as opponents."""

from twelve.agents import brothers, labors

__all__ = ["brothers", "labors"]  # importing them fills the roster
