"""Plays games with agents in the seats: `GameRunner`, the Gymnasium env and the SB3 `VecEnv`."""
