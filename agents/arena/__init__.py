"""Seats agents at games and plays them: the runner, the Gymnasium env and the `VecEnv`."""
