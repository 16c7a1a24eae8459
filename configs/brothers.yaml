# The config of `twelve train brothers`: imitate `greedy`, and then run PPO against it.
# docs/training.md lists every key.
game: brothers
players: 4
steps: 3e6
opponents: greedy
warm_start: {teacher: greedy}
evaluation: {every: 5e5, games: 2000}
