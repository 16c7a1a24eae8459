"""Tournaments. running.py plays one into a folder, and standings.py reads that folder back."""
