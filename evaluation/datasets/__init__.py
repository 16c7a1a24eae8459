"""Datasets, which have a row for each decision of many games."""
