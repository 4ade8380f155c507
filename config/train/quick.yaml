# A usable model in a few minutes on two cores.
mix:
  - {maps: random, weight: 2, side: [15, 23], obstacles: [0.05, 0.3], robots: [6, 40]}
  - {maps: maze, weight: 1, side: [15, 23], obstacles: [0.18, 0.38], robots: [6, 32]}
relabel: {rollouts: 100}
rounds: 2
cases: 600
samples: 450000
validation_cases: 50
