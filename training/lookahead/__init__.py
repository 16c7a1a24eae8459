"""The learner `lookahead`, which learns the value of the position at the end of a seat's turn."""
