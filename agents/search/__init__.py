"""Agents that play out possible futures in the engine before they choose."""
