"""Plays and stores the games of matches, tournaments and benchmarks. Start at playing.py."""
