# The first stage of `champion-brothers-9`, which starts from the weights of `champion-v1`. A low
# gamma teaches it to bring a 9-player game against its own copies to an end. Those games are long,
# so a small share of them gives enough decisions.
game: brothers
players: 9
options: {max_turns: 1500}
steps: 8e6
initial_policy: champion-v1
network: {belief: true}
opponents: {greedy: 6, bluffer: 1, hoarder: 2}
league: {current: 0.2, past: 0, pool: 1}
ppo:
  num_envs: 1024
  batch_size: 4096
  learning_rate: 2e-3
  final_learning_rate: 5e-5
  ent_coef: 0.02
  final_ent_coef: 0.002
  gamma: 0.99
  gae_lambda: 0.85
shaping: {weight: 0.5, final_weight: 0}
evaluation: {every: 1e12, games: 400, final_games: 400}
