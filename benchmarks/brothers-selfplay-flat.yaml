# The reference `selfplay-flat`: PPO with Adam and a plain network. references.py sets its budget.
game: brothers
players: 4
learner: selfplay
network: {kind: flat, width: 128}
ppo:
  num_envs: 4096
  n_steps: 18
  batch_size: 6144
  learning_rate: 1e-2
  ent_coef: 0.04
  final_ent_coef: 0.002
  gamma: 0.99
  gae_lambda: 0.7
