# Tries the whole trainer in seconds. The model is poor; quick.yaml makes a usable one.
mix: [{maps: random, side: [10, 14], obstacles: [0.05, 0.2], robots: [4, 12]}]
relabel: {rollouts: 20}
rounds: 2
cases: 100
samples: 30000
validation_cases: 20
