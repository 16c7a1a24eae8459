"""Lets a person play against agents, in the terminal or through a local web server."""
