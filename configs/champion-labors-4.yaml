# The champion of 3 and 4-player Labors adds lookahead to the first one's scorer. `planner` is held
# out. It starts from `twelve train labors-from-nothing --steps 3e6 --out runs/first-steps`.
game: labors
players: 4
learner: lookahead
steps: 1.5e6
initial_policy: runs/first-steps
opponents: greedy
lookahead: {prior: champion-v1, sharpness: 30, learning_rate: 1e-3}
evaluation: {every: 1e12, games: 100, final_games: 100}
