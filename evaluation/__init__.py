"""Playing many games, storing them, and the statistics that compare agents."""
