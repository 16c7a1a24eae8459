game: brothers
players: 3
options: {brothers: 4}
steps: 256
checkpoint_seconds: 0
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 512, games: 12, final_games: 12}
network: {kind: entities, width: 4}
