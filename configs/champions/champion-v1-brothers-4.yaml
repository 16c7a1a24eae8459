# `champion-v1` for Brothers, trained with 4 players. It never meets `schemer`, which is held out as
# a fair test.
game: brothers
players: 4
steps: 8e6
opponents: {greedy: 6, bluffer: 1, hoarder: 2}
warm_start: {teacher: greedy}
league: {current: 0.2, past: 0.1, snapshot_every: 1e6, pool: 2}
ppo: {num_envs: 1024, gamma: 0.99, gae_lambda: 0.85}
shaping: {weight: 1, final_weight: 0, final_gamma: 0.997}
evaluation: {every: 1e6, games: 4000, opponents: [greedy], final_games: 4000}
