# For measuring what feature messages earn. Train it as it is, and again with `taps: 1`.
network: {taps: 3}
mix:
  - {maps: maze, weight: 5, side: [15, 23], obstacles: [0.18, 0.38], robots: [24, 68]}
  - {maps: random, weight: 2, side: [15, 23], obstacles: [0.05, 0.32], robots: [24, 68]}
  - {maps: random, weight: 0.3, side: [15, 20], obstacles: [0.1, 0.25], robots: [90, 160]}
max_crowd: 0.55
rounds: 1
cases: 1500
samples: 5000000
batch: 2048
learning_rate: 0.003
weight_decay: 0.05
validation_cases: 20
