"""The two games, the engine that they share, and the environment APIs over that engine."""

from twelve.envs import labors, brothers  # noqa: I001 - they register in this order

__all__ = ["brothers", "labors"]
