"""Judges positions and moves by a seat's chance of winning."""
