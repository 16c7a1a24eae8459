"""Says why an agent loses: its decisions as rows, its habits, and the cost of its moves."""
