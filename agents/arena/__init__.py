"""Seats agents at games: the runner, the Gymnasium env and the `VecEnv`."""
