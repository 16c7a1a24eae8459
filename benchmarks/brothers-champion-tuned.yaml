# Trains `champion-v2` further under the options of the suite `secrets`. With `options.sees` set to
# blind or all, it gives the ends of the reading scale. It meets no held-out opponent.
game: brothers
players: 4
options: {favorites: 2}
steps: 4e6
threads: 1
initial_policy: champion-v2
network: {belief: true}
opponents: champion-v1
ppo:
  num_envs: 1024
  batch_size: 4096
  learning_rate: 1.5e-3
  final_learning_rate: 5e-5
  ent_coef: 0.005
  final_ent_coef: 0.001
  gamma: 0.997
  gae_lambda: 0.8
shaping: {weight: 0}
evaluation: {every: 1e12, games: 200, opponents: [champion-v1], final_games: 200}
