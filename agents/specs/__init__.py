"""Turns a user's name or object into an agent, and sends copies of it to worker processes."""
