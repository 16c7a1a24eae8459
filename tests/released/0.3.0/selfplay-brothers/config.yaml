game: brothers
players: null
options:
  brothers: 4
seed: 0
steps: 8192
learner: selfplay
settings: {}
opponents: {}
initial_policy: null
warm_start: null
league: null
network:
  kind: entities
  width: 8
  arguments: {}
  critic: observation
  belief: null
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
  final_weight: null
  final_gamma: null
  fade: 0.7
selfplay:
  players: []
  turns_a_seat: 200
lookahead:
  width: 64
  learning_rate: 0.0004
  final_learning_rate: 5e-06
  gamma: 0.98
  td_lambda: 0.7
  final_td_lambda: 0.4
  sharpness: 100.0
  prior: null
evaluation:
  every: 512
  games: 4
  opponents:
  - greedy
  final_games: 4
checkpoint_seconds: 0.0
threads: 1
device: auto
