"""The default learner, `ppo`, which runs sb3-contrib's MaskablePPO."""
