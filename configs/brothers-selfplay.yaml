# Learns Brothers by self-play from random weights. It reads the raw observation, and has no teacher
# and no scripted opponent. In training, the engine also plays out the actions that were not taken.
game: brothers
players: 4
learner: selfplay
steps: 9.98e6  # With the last rollout, that is just under 10 million.
threads: 1  # Its minibatches are so small that a second thread saves only a quarter of the time.
network: {kind: entities}
selfplay: {optimizer: soap, afterstates: true}
ppo:
  num_envs: 1024
  n_steps: 8
  batch_size: 1024
  learning_rate: 7e-3
  final_learning_rate: 0
  ent_coef: 0.07
  final_ent_coef: 0.002
  gamma: 0.98  # With a discount near 1 from the start, the seats learn to drag their games out.
  gae_lambda: 0.55
shaping: {final_gamma: 0.995}
# Only the last checkpoint is evaluated, so games against `greedy` do not choose the policy.
evaluation: {every: 1e12, games: 200, final_games: 1000}
