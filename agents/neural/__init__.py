"""Policy networks, the network that guesses opponents' cards, and trained policies as agents."""
