"""Training: the loop, the pool of opponents, multi-seed runs, ablations and the algorithms.

exploit.py trains a best response to a fixed agent, to measure how exploitable that agent is.
"""
