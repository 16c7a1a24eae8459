"""Recorded games as a data frame of decisions, and the habits that it shows."""
