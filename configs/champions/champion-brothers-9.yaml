# The champion of Brothers for 8 and 9 players. Train `champion-brothers-9-start` first. That stage
# learned to hurry, which loses some games, and the high gamma here wins them back. With a much
# smaller `league.current`, games against its own copies stall again. It never meets `schemer`,
# which is held out as a fair test.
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
