# The champion of 3 and 4-player Labors goes on from `champion-labors-4-start`, which must be trained
# before. It looks further ahead, since a card is held for longer at a full table. `planner` is held out.
game: labors
players: 4
learner: lookahead
steps: 14e6
initial_policy: runs/champion-labors-4-start
opponents: greedy
lookahead: {sharpness: 60, learning_rate: 3e-4, gamma: 0.995, td_lambda: 0.8, final_td_lambda: 0.5}
evaluation: {every: 1e12, games: 20, final_games: 20}
