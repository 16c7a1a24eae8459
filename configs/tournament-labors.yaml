game: labors
players: [2, 4]
agents: [champion, greedy, thief, adventurer, planner]
games: 4000
seed: 0
