"""The games, the engine they share, and thin adapters over it."""

from twelve.envs import labors, brothers  # noqa: I001 - they register in this order

__all__ = ["brothers", "labors"]
