"""The learner `selfplay`: PPO in every seat at once."""
