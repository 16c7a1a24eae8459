"""Matches, statistics, tournaments, ratings and replays."""
