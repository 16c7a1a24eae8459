"""Tournaments: their config, playing one, and reading its folder as tables."""
