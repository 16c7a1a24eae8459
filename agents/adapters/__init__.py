"""Wraps plain functions, Stable-Baselines3 models and chat models as agents."""
