# Learns Brothers by self-play under the options of the benchmark suite `secrets`. Nobody reads its
# Favorites in training, so it gives them away. docs/secrets.md shows how to add hunters.
game: brothers
players: 4
options: {favorites: 2}
learner: selfplay
steps: 2.5e6
threads: 2
network: {kind: entities}
selfplay: {optimizer: soap, afterstates: true}
ppo:
  num_envs: 1024
  n_steps: 16
  batch_size: 2048
  learning_rate: 1e-2
  final_learning_rate: 0
  ent_coef: 0.04
  final_ent_coef: 0.002
  gamma: 0.98
  gae_lambda: 0.75
shaping: {final_gamma: 0.995}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
