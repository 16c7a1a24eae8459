game: brothers
players: 3
agents: ['mine:Bot', champion]
games: 96
options: {brothers: 4}
record: true
