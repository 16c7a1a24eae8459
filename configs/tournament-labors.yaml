game: labors
players: [2, 4]
agents: [champion-v1, greedy, thief, adventurer, planner]
games: 4000
seed: 0
