# The recipe of the shipped `base` model, from which `default` starts.
mix:
  - {maps: maze, weight: 5, side: [15, 23], obstacles: [0.18, 0.38], robots: [6, 68]}
  - {maps: random, weight: 2.5, side: [15, 23], obstacles: [0.05, 0.32], robots: [6, 68]}
  - {maps: rooms, weight: 0.4, side: [15, 25], obstacles: [0.15, 0.4], robots: [8, 48]}
  - {maps: shelves, weight: 0.7, side: [22, 32], obstacles: [0.1, 0.25], robots: [32, 120]}
  - {maps: blocks, weight: 0.3, side: [24, 34], obstacles: [0.1, 0.35], robots: [24, 90]}
  - {maps: random, weight: 4, side: [4, 8], obstacles: [0.15, 0.4], robots: [2, 7]}
expert: {solver: lacam, effort: 1.5}
relabel: {rollouts: 400, pick: losses, share: 0.5}
rounds: 10
cases: 1000
samples: 2700000
batch: 2048
learning_rate: 0.003
weight_decay: 0.05
bad_radio: 0.15
validation_cases: 100
