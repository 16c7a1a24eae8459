"""What all games share: state, chance, hands, knowledge, sight and the play loop."""
