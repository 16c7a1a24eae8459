# Learns Brothers by self-play from random weights. It reads the raw observation, and has no teacher
# and no scripted opponent.
game: brothers
players: 4
learner: selfplay
steps: 12e6
threads: 2
network: {kind: entities}
ppo:
  num_envs: 4096
  n_steps: 18
  batch_size: 6144
  learning_rate: 1e-2
  ent_coef: 0.04
  final_ent_coef: 0.002
  gamma: 0.99
  gae_lambda: 0.7
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
