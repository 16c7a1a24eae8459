# The champion of 2-player Labors adds the first one's scorer to `twelve train labors-from-nothing`,
# which must be run before. Training the pair for longer made it no stronger. `planner` is held out.
game: labors
players: 2
learner: lookahead
steps: 2e5
initial_policy: runs/labors-from-nothing
league: {current: 1, past: 0, pool: 1}
lookahead: {prior: champion-v1, sharpness: 20, learning_rate: 2e-5, td_lambda: 0.4}
evaluation: {every: 1e12, games: 20, final_games: 20}
