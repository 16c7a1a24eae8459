# The reference `selfplay-flat`: PPO with Adam and a plain network. references.py sets its budget.
game: labors
players: 2
learner: selfplay
network: {kind: flat, width: 128}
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
