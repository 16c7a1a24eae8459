"""A training run's config: its keys, reading and storing it, and loading what it names."""
