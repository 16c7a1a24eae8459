"""A training run's folder: choosing it, the files in it, and resuming from them."""
