# `twelve tournament tournament-brothers`: the first champion and the scripted agents, at 4 players.
game: brothers
players: 4
agents: [champion-v1, greedy, bluffer, hoarder, schemer]
field: greedy
games: 4000
seed: 0
