network: {kind: paper, fov: 5, taps: 2, channels: [6], features: 16}
mix: [{side: 5, obstacles: 0, robots: 2}]
expert: {solver: cbs}
rounds: 1
cases: 40
samples: 12000
batch: 64
learning_rate: 0.02
validation_cases: 10
