# The first half of `champion-labors-4`. It goes on from the lookahead of `champion-labors-2`, which
# must be trained before, with the first champion's 4-player scorer.
game: labors
players: 4
learner: lookahead
steps: 16e6
initial_policy: runs/champion-labors-2
opponents: {greedy: 4, champion-v1: 1}
lookahead: {prior: champion-v1, sharpness: 40, learning_rate: 3e-4, final_td_lambda: 0.3}
evaluation: {every: 1e12, games: 200, final_games: 200}
