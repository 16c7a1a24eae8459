# PPO for Labors with settings that suit any network, and so slower than labors.yaml. Start from
# this config to train another network, or to go on from an initial policy. For an exploiter that
# uses PPO, give `--config labors-steady`.
game: labors
players: 2
steps: 4e6
opponents: greedy
warm_start: {teacher: greedy}
network: {critic: state}
ppo: {gamma: 0.985, ent_coef: 0.02, vf_coef: 20}
evaluation: {every: 5e5, games: 2000}
