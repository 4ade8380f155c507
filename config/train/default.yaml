# The recipe of the shipped `default` model.
start_from: base
mix:
  # Small maps, where most of the cost is in who gives way and when to park
  - {maps: maze, weight: 5, side: [15, 23], obstacles: [0.18, 0.38], robots: [12, 72]}
  - {maps: random, weight: 2.2, side: [15, 23], obstacles: [0.05, 0.32], robots: [10, 72]}
  - {maps: random, weight: 3, side: [4, 8], obstacles: [0.15, 0.4], robots: [2, 7]}
  - {maps: random, weight: 0.4, side: [12, 20], obstacles: [0, 0.15], robots: [6, 50], thin_walls: [0.05, 0.25], one_way: [0, 0.15]}
  # Larger maps, and one-cell aisles
  - {maps: shelves, weight: 0.3, side: [22, 32], obstacles: [0.1, 0.25], robots: [50, 140]}
  - {maps: aisles, weight: 0.2, side: [20, 36], obstacles: [0.3, 0.5], robots: [40, 110]}
  - {maps: blocks, weight: 0.2, side: [28, 56], obstacles: [0.1, 0.4], robots: [40, 130]}
  # Crowds
  - {maps: random, weight: 0.25, side: [15, 21], obstacles: [0.1, 0.25], robots: [90, 170]}
  - {maps: rooms, weight: 0.3, side: [14, 21], obstacles: [0.2, 0.42], robots: [50, 140]}
  - {maps: corridors, weight: 0.15, side: [11, 18], obstacles: [0.25, 0.38], robots: [30, 100]}
  # Lifelong
  - {maps: maze, weight: 0.45, side: [15, 23], obstacles: [0.18, 0.38], robots: [35, 80], lifelong_steps: 64}
  - {maps: random, weight: 0.3, side: [17, 28], obstacles: [0.08, 0.3], robots: [60, 150], lifelong_steps: 56}
  - {maps: offices, weight: 0.1, side: [20, 34], obstacles: [0.2, 0.4], robots: [100, 200], lifelong_steps: 56}
  - {maps: corridors, weight: 0.1, side: [14, 22], obstacles: [0.25, 0.38], robots: [60, 140], lifelong_steps: 56}
  - {maps: aisles, weight: 0.06, side: [24, 44], obstacles: [0.25, 0.5], robots: [100, 180], lifelong_steps: 56}
max_crowd: 0.55
expert: {solver: lacam, effort: 1.5}
relabel: {rollouts: 150, pick: losses, share: 0.4}
rounds: 2
cases: 600
samples: 2400000
batch: 2048
learning_rate: 0.001
weight_decay: 0.05
bad_radio: 0.1
occlusion: 0.04
validation_cases: 10
