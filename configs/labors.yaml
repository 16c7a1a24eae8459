game: labors
players: 2
threads: 1
