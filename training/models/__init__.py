"""Torch code that several learners share."""
