# Trains a lookahead agent for Labors from random weights, by playing itself. It has no teacher and
# no scripted opponent.
game: labors
players: 2
learner: lookahead
steps: 6e6
league: {current: 1, past: 0, pool: 1}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 400}
