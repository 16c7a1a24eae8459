game: labors
seed: 1212000001
games: 2000
held_out: [planner, loner]
core:
  greedy:
    tests: Beating plain, steady play.
    fields: [[greedy]]
    scale: [0.0, 0.68575]
  champion:
    tests: Holding its own against a strong player that looks ahead.
    fields: [[champion-v2]]
    scale: [0.0, 0.50125]
  planner:
    tests: A scripted style that it has never met.
    fields: [[planner]]
    scale: [0.0, 0.726]
  mix:
    tests: Three other opponents in turn, without being told which.
    fields: [[champion-v1], [thief], [adventurer]]
    scale: [0.0, 0.66891667]
  loner:
    tests: An opponent that learned from itself alone, and owes nothing to `greedy`.
    fields: [[loner]]
    scale: [0.0, 0.56475]
transfer:
  four-players:
    tests: A full table, at which cards and Labors go before its next turn.
    fields: [[greedy]]
    options: {players: 4}
    scale: [0.0, 0.35354167]
  small-hands:
    tests: Hands that barely hold one Labor's needs.
    fields: [[greedy]]
    options: {hand_limit: 5}
    scale: [0.0, 0.90325]
  one-labor:
    tests: A race for a single revealed Labor.
    fields: [[greedy]]
    options: {revealed_labors: 1}
    scale: [0.0, 0.7075]
  recall-once:
    tests: Being shown each secret only once.
    fields: [[greedy]]
    options: {recall: once}
    scale: [0.0, 0.66075]
