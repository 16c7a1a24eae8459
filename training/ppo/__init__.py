"""The default learner: sb3-contrib's MaskablePPO."""
