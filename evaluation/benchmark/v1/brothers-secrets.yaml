game: brothers
seed: 1212000002
games: 6000
held_out: [schemer, reader, staller]
reading:
  champion:
    tests: Reading strong, trained players.
    fields: [[champion-v1]]
    options: {favorites: 2}
    scale: [0.5349, 0.7113]
  reader:
    tests: Reading trained players whom it has never met.
    fields: [[reader]]
    options: {favorites: 2}
    scale: [0.6004, 0.7693]
hiding:
  hunted:
    tests: Keeping its Favorites from three hunters who have learned to read it.
    fields: [[hunter]]
    options: {favorites: 2}
    scale: [0.0489, 0.2347]
