game: labors
options: {labors: 2, max_turns: 60}
learner: lookahead
steps: 12288
lookahead: {width: 4}
evaluation: {games: 4, final_games: 4}
