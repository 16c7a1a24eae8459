# The champion of 6 to 9-player Brothers goes on from the first one, and learns among its own kind
# to bring a crowded game to an end. `schemer` is held out.
game: brothers
players: 8
options: {max_turns: 1500}
steps: 3e6
initial_policy: champion-v1
opponents: {greedy: 2, champion-v1: 1}
league: {current: 0.6, past: 0, pool: 1}
ppo: {learning_rate: 1.5e-3, gamma: 0.99, gae_lambda: 0.85}
shaping: {weight: 0.5, final_weight: 0}
evaluation: {games: 400, final_games: 100}
