"""What all games share: the true state, randomness, cards, what seats know, and the play loop."""
