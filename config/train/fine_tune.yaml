# Fine-tunes a shipped model on one map. Copy this file beside your own map and change `maps` and `robots`.
start_from: default
mix:
  - {maps: ../demo/demo.map, weight: 3, robots: [10, 50]}
  - {maps: random, side: [15, 25], obstacles: [0.1, 0.3], robots: [8, 48]}  # so that it forgets less
relabel: {rollouts: 100}
rounds: 2
cases: 300
samples: 300000
learning_rate: 0.0005
