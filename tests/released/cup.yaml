game: labors
players: [2, 3]
agents: [champion, thief]
games: 24
options: {labors: 2}
record: true
