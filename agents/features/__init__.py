"""Tools for the features that a game gives its networks: numeric ones and categorical ones."""
