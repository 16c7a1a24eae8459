"""MaskablePPO runs, the self-play league and exploiters."""
