# Learns Brothers by self-play with plain PPO, which sees only the actions that were really played.
# It is the baseline for methods that have no simulator.
game: brothers
players: 4
learner: selfplay
steps: 9.96e6  # With the last rollout, that is just under 10 million.
threads: 2
network: {kind: entities}
selfplay: {optimizer: soap}
ppo:
  num_envs: 2048
  n_steps: 16
  batch_size: 4096
  learning_rate: 1.5e-2
  final_learning_rate: 0
  ent_coef: 0.04
  final_ent_coef: 0.002
  gamma: 0.98
  gae_lambda: 0.7
shaping: {final_gamma: 0.995}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
