"""Players that were made with something else, such as a plain function, as agents."""
