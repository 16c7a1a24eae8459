# `champion-v1` for Labors with 2 players. It never meets `planner`, which is held out as a fair
# test.
game: labors
players: 2
steps: 50e6
opponents: {greedy: 8, thief: 2, adventurer: 1}
warm_start: {teacher: greedy}
league: {current: 0.2, past: 0.1, snapshot_every: 4e6, pool: 2}
network: {critic: state}
ppo:
  num_envs: 1024
  batch_size: 4096
  learning_rate: 4e-3
  final_learning_rate: 5e-5
  ent_coef: 0.03
  final_ent_coef: 0.001
  gamma: 0.988
  vf_coef: 20
shaping: {weight: 1, final_weight: 0.5, final_gamma: 0.995}
evaluation: {every: 5e6, games: 8000, opponents: [greedy], final_games: 4000}
