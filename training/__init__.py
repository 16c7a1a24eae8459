"""Runs, the self-play league and exploiters, and a folder for each built-in learner."""
