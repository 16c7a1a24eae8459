"""A run's config: its keys, and reading it from a user's file or from a run's folder."""
