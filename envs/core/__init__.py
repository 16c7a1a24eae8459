"""What all games share: the game record, chance, cards, what seats know, and the play loop."""
