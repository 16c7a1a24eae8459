game: brothers
players: 4
threads: 1
