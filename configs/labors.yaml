# The config of `twelve train labors`: imitate `greedy`, and then run PPO against it. It is tuned
# for this narrow scorer; for another network, start from labors-steady.yaml. docs/training.md lists
# every key.
game: labors
players: 2
steps: 5e6
opponents: greedy
warm_start: {teacher: greedy}
network: {width: 64}
ppo: {num_envs: 1024, n_steps: 16, learning_rate: 7e-3, gamma: 0.975, ent_coef: 0.02}
shaping: {weight: 3}
evaluation: {every: 1.7e6, games: 2000}
