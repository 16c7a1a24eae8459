# `champion-v1` for Labors with 4 players. It starts from the 2-player weights. It never meets
# `planner`, which is held out as a fair test.
game: labors
players: 4
steps: 14e6
initial_policy: champion-v1:players=2
opponents: {greedy: 8, thief: 1, adventurer: 1}
league: {current: 0.1, past: 0.05, snapshot_every: 3e6, pool: 1}
network: {critic: state}
ppo:
  num_envs: 1024
  batch_size: 4096
  learning_rate: 2e-3
  final_learning_rate: 5e-5
  ent_coef: 0.02
  final_ent_coef: 0.001
  gamma: 0.99
  vf_coef: 20
shaping: {weight: 1, final_weight: 0.7, final_gamma: 0.993}
evaluation: {every: 3.5e6, games: 4000, opponents: [greedy], final_games: 4000}
