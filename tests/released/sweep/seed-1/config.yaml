game: brothers
players: 3
options:
  brothers: 4
seed: 1
steps: 256
opponents:
  greedy: 1.0
  hoarder: 1.0
initial_policy:
warm_start:
  teacher: greedy
  decisions: 1000
league:
  current: 0.3
  past: 0.3
  snapshot_every: 512
  pool: 2
network:
  kind: scorer
  width: 8
  critic: observation
ppo:
  num_envs: 16
  n_steps: 16
  batch_size: 128
  n_epochs: 1
  learning_rate: 0.003
  final_learning_rate: 0.0001
  ent_coef: 0.03
  final_ent_coef: 0.002
  gamma: 0.995
  gae_lambda: 0.8
  clip_range: 0.2
  vf_coef: 5.0
  max_grad_norm: 0.5
shaping:
  weight: 1.0
  final_weight:
  final_gamma:
  fade: 0.7
evaluation:
  every: 1024
  games: 12
  opponents:
  - greedy
  final_games: 12
checkpoint_seconds: 0.0
threads: 1
device: auto
