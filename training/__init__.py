"""Training: the run loop, the league of opponents, seeds, ablations, exploiters and learners."""
