"""The games, the engine they share, and thin adapters over it."""
