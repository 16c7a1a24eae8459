"""Players and network features for Twelve Labors."""
