"""A game as a web page, with what its agents and a reviewer make of each decision."""
