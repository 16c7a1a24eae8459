# The champion of Labors for 3 and 4 players. Train `champion-labors-4-start` first. Its gamma and
# lambda are higher than in that stage, since a card is held for longer with more players. It never
# meets `planner`, which is held out as a fair test.
game: labors
players: 4
learner: lookahead
steps: 14e6
initial_policy: runs/champion-labors-4-start
opponents: greedy
lookahead: {sharpness: 60, learning_rate: 3e-4, gamma: 0.995, td_lambda: 0.8, final_td_lambda: 0.5}
evaluation: {every: 1e12, games: 20, final_games: 20}
