"""Shows a game as a web page, with what its players and a reviewing agent think of each move."""
