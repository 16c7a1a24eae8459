"""Policy networks, the learned belief, and trained policies as agents."""
