game: brothers
players: 3
options: {brothers: 4}
steps: 2048
checkpoint_seconds: 0
opponents: [greedy, hoarder]
warm_start: {decisions: 1000}
league: {snapshot_every: 512, pool: 2}
network: {width: 8, critic: state}
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 1024, games: 12, final_games: 12}
