"""All that a run writes, and what it takes to resume from there."""
