"""The frozen benchmark: its suites, playing one, and its scores. Nothing in v1/ may change."""
