# Learns Labors by self-play with plain PPO, which sees only the actions that were really played.
# It is the baseline for methods that have no simulator.
game: labors
players: 2
learner: selfplay
steps: 9.97e6  # With the last rollout, that is just under 10 million.
threads: 2
network: {kind: entities}
selfplay: {optimizer: soap}
ppo:
  num_envs: 2048
  n_steps: 12
  batch_size: 3072
  learning_rate: 1.5e-2
  final_learning_rate: 0
  ent_coef: 0.025
  final_ent_coef: 0.001
  gamma: 0.95
  gae_lambda: 0.65
  vf_coef: 3
shaping: {weight: 3, final_gamma: 0.988}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
