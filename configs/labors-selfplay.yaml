# Learns Labors from the observation alone: random weights, no teacher and no scripted opponent.
game: labors
players: 2
learner: selfplay
steps: 45e6
threads: 2
network: {kind: entities}
ppo:
  num_envs: 4096
  n_steps: 15
  batch_size: 6144
  learning_rate: 8e-3
  ent_coef: 0.02
  final_ent_coef: 0.002
  gamma: 0.98
  gae_lambda: 0.7
  vf_coef: 2
shaping: {weight: 3}
# Only the last checkpoint is evaluated, so play against `greedy` selects nothing.
evaluation: {every: 1e12, games: 200, final_games: 1000}
