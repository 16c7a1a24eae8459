# `twelve tournament tournament-labors`: the first champion and the scripted agents, at 2 and 4
# players.
game: labors
players: [2, 4]
agents: [champion-v1, greedy, thief, adventurer, planner]
games: 4000
seed: 0
