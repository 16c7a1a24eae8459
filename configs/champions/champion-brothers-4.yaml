# The champion of Brothers for 2 to 7 players. It starts from the weights of `champion-v1`. It never
# meets `schemer`, which is held out as a fair test.
game: brothers
players: 4
steps: 10e6
initial_policy: champion-v1
network: {belief: true}
opponents: {champion-v1: 12, greedy: 4, bluffer: 1, hoarder: 2}
league: {current: 0.1, past: 0, pool: 1}
ppo:
  num_envs: 1024
  batch_size: 4096
  learning_rate: 2.5e-3
  final_learning_rate: 5e-5
  ent_coef: 0.015
  final_ent_coef: 0.001
  gamma: 0.997
  gae_lambda: 0.8
shaping: {weight: 0}
evaluation: {every: 1e12, games: 4000, opponents: [champion-v1], final_games: 4000}
