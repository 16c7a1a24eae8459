# Learns Labors by self-play from random weights. It reads the raw observation, and has no teacher
# and no scripted opponent.
game: labors
players: 2
learner: selfplay
steps: 75e6
threads: 2
network: {kind: entities}
ppo:
  num_envs: 4096
  n_steps: 15
  batch_size: 6144
  learning_rate: 4e-3
  final_learning_rate: 3e-5
  ent_coef: 0.025
  final_ent_coef: 0.001
  gamma: 0.98
  gae_lambda: 0.7
  vf_coef: 3
shaping: {weight: 3, final_gamma: 0.992}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
