"""The learner behind lookahead agents: temporal differences between the ends of a seat's turns."""
