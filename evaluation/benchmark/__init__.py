"""The benchmark: each game's suite of test scenarios, playing a suite, and scoring the results.

The folder v1/ defines the suites. Nothing in it may change, so that scores stay comparable.
"""
