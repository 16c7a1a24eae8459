"""The learner `selfplay`, which runs PPO on the decisions of every seat at once."""
