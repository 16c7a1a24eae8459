"""Networks, and trained policies as agents."""
