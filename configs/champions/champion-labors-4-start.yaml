# The first stage of `champion-labors-4`. Train `champion-labors-2` first: this starts from its
# lookahead value, with the 4-player weights of `champion-v1` as the prior.
game: labors
players: 4
learner: lookahead
steps: 16e6
initial_policy: runs/champion-labors-2
opponents: {greedy: 4, champion-v1: 1}
lookahead: {prior: champion-v1, sharpness: 40, learning_rate: 3e-4, final_td_lambda: 0.3}
evaluation: {every: 1e12, games: 200, final_games: 200}
