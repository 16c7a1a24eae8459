"""Errors, files, configs, locks and workers. Nothing here knows about the games."""
