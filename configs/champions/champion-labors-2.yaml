# The champion of Labors for 2 players. It learns a lookahead value from random weights, while the
# logits of `champion-v1` are added to its own as a fixed prior. It never meets `planner`, which is
# held out as a fair test.
game: labors
players: 2
learner: lookahead
steps: 24e6
opponents: {greedy: 3, champion-v1: 4, thief: 1}
league: {current: 0.2, past: 0, pool: 1}
lookahead: {prior: champion-v1, sharpness: 30, learning_rate: 2e-4, final_td_lambda: 0.3}
evaluation: {every: 1e12, games: 200, final_games: 200}
