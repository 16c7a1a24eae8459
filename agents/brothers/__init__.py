"""Players and network features for Twelve Brothers."""
