"""Grades the moves of recorded games, and sums them up as error rates."""
