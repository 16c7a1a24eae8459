# Learns Labors by self-play from random weights. It reads the raw observation, and has no teacher
# and no scripted opponent. In training, the engine also plays out the actions that were not taken.
game: labors
players: 2
learner: selfplay
steps: 9.98e6  # With the last rollout, that is just under 10 million.
threads: 2
network: {kind: entities}
selfplay: {optimizer: soap, afterstates: true}
ppo:
  num_envs: 1024
  n_steps: 12
  batch_size: 1536
  learning_rate: 1e-2
  final_learning_rate: 0
  ent_coef: 0.025
  final_ent_coef: 0.001
  gamma: 0.94  # A short horizon keeps the early values from drowning in the luck of later turns.
  gae_lambda: 0.6
  vf_coef: 3
shaping: {weight: 3, final_gamma: 0.985}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
