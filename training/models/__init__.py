"""Torch models that more than one learner trains."""
