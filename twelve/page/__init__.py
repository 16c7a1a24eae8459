"""Shows a game as a web page, with what its agents and a reviewer think of each decision."""
