game: brothers
seed: 1212000002
games: 6000
held_out: [schemer, reader, staller]
reading:
  champion:
    tests: Reading strong, trained players.
    fields: [[champion-v1]]
    options: {favorites: 2}
    scale: [0.5, 0.7]
  reader:
    tests: Reading trained players whom it has never met.
    fields: [[reader]]
    options: {favorites: 2}
    scale: [0.5, 0.7]
hiding:
  hunted:
    tests: Keeping its Favorites from three hunters who have learned to read it.
    fields: [[hunter]]
    options: {favorites: 2}
    scale: [0.1, 0.3]
