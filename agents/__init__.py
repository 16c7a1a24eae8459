"""Random, scripted, search and neural players, and the envs that seat them as opponents."""
