# The system of Li, Gama, Ribeiro and Prorok (IROS 2020). This recipe made models/paper.
network:
  kind: paper
  taps: 3
  channels: [32, 32, 64, 64, 128]
  features: 128
  neighbours: 16
  temperature: 1.0  # moves are drawn from the softmax of the scores
mix:
  - {maps: random, side: 20, obstacles: 0.1, robots: 10}
expert: {solver: cbs}
relabel: {pick: failures, rollouts: 700, share: 0.5}  # the paper's online expert
rounds: 19
cases: 1000
samples: 300000
batch: 256
optimiser: adam
learning_rate: 0.001
weight_decay: 0.00001
validation_cases: 100
