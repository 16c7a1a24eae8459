game: brothers
seed: 1212000001
games: 2000
held_out: [schemer, reader, staller]
core:
  greedy:
    tests: Beating plain, honest play.
    fields: [[greedy]]
    scale: [0.1505, 0.7735]
  champion:
    tests: Holding its own among strong, trained players.
    fields: [[champion-v2]]
    scale: [0.1415, 0.6475]
  schemer:
    tests: A scripted style that it has never met.
    fields: [[schemer]]
    scale: [0.158, 0.7655]
  mix:
    tests: Three different opponents at once, one of whom bluffs.
    fields: [[champion-v1, hoarder, bluffer]]
    scale: [0.1665, 0.709]
  reader:
    tests: Opponents that work out its Favorites, and want it to lose.
    fields: [[reader]]
    scale: [0.1415, 0.69]
  staller:
    tests: Bringing a game to its end against opponents that drag it out.
    fields: [[staller]]
    scale: [0.0925, 0.7455]
transfer:
  two-players:
    tests: A duel, with nobody else to rely on.
    fields: [[greedy]]
    options: {players: 2}
    scale: [0.213, 0.9055]
  eight-players:
    tests: A crowded table, at which every brother has several backers.
    fields: [[greedy]]
    options: {players: 8}
    scale: [0.0435, 0.603]
  two-favorites:
    tests: Half as many Favorites to lose.
    fields: [[greedy]]
    options: {favorites: 2}
    scale: [0.092, 0.61]
  small-hands:
    tests: Hands too small to hold both an attack and a Save.
    fields: [[greedy]]
    options: {hand_limit: 2}
    scale: [0.148, 0.6615]
  recall-once:
    tests: Being shown many Favorites, each only once.
    fields: [[greedy]]
    options: {recall: once, deck: {subterfuge: 12}}
    scale: [0.153, 0.773]
