# The champion of 8 and 9-player Brothers goes on from `champion-brothers-9-start`, which must be
# trained before. A long horizon wins back the games that haste lost. With much less play among its
# own kind, the deadlocks return. `schemer` is held out.
game: brothers
players: 9
options: {max_turns: 3000}
steps: 28e6
initial_policy: runs/champion-brothers-9-start
opponents: {greedy: 6, bluffer: 1, hoarder: 2}
league: {current: 0.14, past: 0, pool: 1}
ppo:
  num_envs: 1024
  batch_size: 4096
  learning_rate: 1.5e-3
  final_learning_rate: 5e-5
  ent_coef: 0.01
  final_ent_coef: 0.002
  gamma: 0.997
  gae_lambda: 0.85
shaping: {weight: 0}
evaluation: {every: 1e12, games: 400, final_games: 400}
