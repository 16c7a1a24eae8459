game: labors
agents: [champion, 'mine:act', 'ismcts:simulations=8']
games: 12
options: {labors: 2, max_turns: 80}
