"""The two kinds of features that a game declares for its networks: numbers and categories."""
