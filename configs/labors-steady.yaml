# Slower than labors.yaml, and not tuned to one network. It stands in for that config when you
# change the network or the initial policy, and PPO exploiters use it.
game: labors
players: 2
steps: 4e6
opponents: greedy
warm_start: {teacher: greedy}
network: {critic: state}
ppo: {gamma: 0.985, ent_coef: 0.02, vf_coef: 20}
evaluation: {every: 5e5, games: 2000}
