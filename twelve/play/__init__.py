"""A person's game against agents, and the server that puts it on the page."""
