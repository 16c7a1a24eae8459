# Up to an hour of `labors-selfplay` on one core, with larger batches.
game: labors
players: 2
learner: selfplay
steps: 56e6
threads: 1
network: {kind: entities}
selfplay: {optimizer: soap, afterstates: true}
ppo: {num_envs: 2048, n_steps: 12, batch_size: 3072, learning_rate: 8e-3, final_learning_rate: 0, ent_coef: 0.025, final_ent_coef: 0.001, gamma: 0.95, gae_lambda: 0.6, vf_coef: 3}
shaping: {weight: 3, final_gamma: 0.99}
evaluation: {every: 1e12, games: 200, final_games: 1000}
