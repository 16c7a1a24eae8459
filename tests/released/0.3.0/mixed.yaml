game: brothers
players: 3
agents: ['mine:Bot']
lineups: mixed
games: 12
options: {brothers: 4}
record: true
