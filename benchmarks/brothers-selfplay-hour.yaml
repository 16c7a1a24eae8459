# Up to an hour of self-play with afterstates on one core, with a belief head and large batches.
game: brothers
players: 4
learner: selfplay
steps: 58e6
threads: 1
network: {kind: entities, belief: true}
selfplay: {optimizer: soap, afterstates: true}
ppo: {num_envs: 2048, n_steps: 16, batch_size: 4096, learning_rate: 8e-3, final_learning_rate: 0, ent_coef: 0.04, final_ent_coef: 0.002, gamma: 0.985, gae_lambda: 0.75}
shaping: {final_gamma: 0.995}
evaluation: {every: 1e12, games: 200, final_games: 1000}
