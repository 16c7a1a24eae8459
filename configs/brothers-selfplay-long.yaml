# Trains one policy for Brothers at every player count, by self-play from random weights.
game: brothers
players: 4
learner: selfplay
steps: 110e6
network: {kind: entities}
selfplay: {players: [2, 3, 4, 5, 6, 7, 8, 9]}
ppo:
  num_envs: 8192
  n_steps: 24
  batch_size: 6144
  learning_rate: 6e-3
  final_learning_rate: 5e-5
  ent_coef: 0.035
  final_ent_coef: 0.002
  gamma: 0.99
  gae_lambda: 0.75
shaping: {final_weight: 0.2, final_gamma: 0.995}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
