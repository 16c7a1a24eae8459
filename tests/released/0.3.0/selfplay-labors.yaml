game: labors
options: {labors: 2, max_turns: 40}
learner: selfplay
steps: 8192
checkpoint_seconds: 0
network: {kind: entities, width: 8}
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 512, games: 4, final_games: 4}
