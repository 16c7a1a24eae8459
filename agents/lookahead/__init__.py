"""Agents that look ahead to the end of their own turn, and judge it with a learned value."""
