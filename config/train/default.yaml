# The recipe of the shipped `default` model.
start_from: base
mix:
  # Small maps, where most of the cost is in who gives way and when to park
  - {maps: maze, weight: 5, side: [15, 23], obstacles: [0.18, 0.38], robots: [12, 68]}
  - {maps: random, weight: 2.6, side: [15, 23], obstacles: [0.05, 0.32], robots: [10, 68]}
  - {maps: random, weight: 3, side: [4, 8], obstacles: [0.15, 0.4], robots: [2, 7]}
  - {maps: random, weight: 0.3, side: [12, 20], obstacles: [0, 0.15], robots: [6, 50], thin_walls: [0.05, 0.25], one_way: [0, 0.15]}
  # Larger maps, and one-cell aisles
  - {maps: random, weight: 0.3, side: [24, 48], obstacles: [0.05, 0.15], robots: [20, 70]}
  - {maps: shelves, weight: 0.25, side: [22, 32], obstacles: [0.1, 0.25], robots: [50, 130]}
  - {maps: blocks, weight: 0.15, side: [28, 56], obstacles: [0.1, 0.4], robots: [40, 130]}
  - {maps: aisles, weight: 0.08, side: [20, 36], obstacles: [0.3, 0.5], robots: [40, 130], mend: true}
  # Crowds
  - {maps: random, weight: 0.12, side: [15, 22], obstacles: [0.1, 0.25], robots: [100, 190], mend: true}
  - {maps: rooms, weight: 0.15, side: [15, 22], obstacles: [0.2, 0.42], robots: [70, 160], mend: true}
  - {maps: corridors, weight: 0.12, side: [13, 20], obstacles: [0.25, 0.38], robots: [50, 130], mend: true}
  # Lifelong
  - {maps: maze, weight: 0.45, side: [15, 23], obstacles: [0.18, 0.38], robots: [40, 80], lifelong_steps: 64}
  - {maps: random, weight: 0.25, side: [17, 26], obstacles: [0.08, 0.3], robots: [50, 130], lifelong_steps: 56}
  - {maps: offices, weight: 0.03, side: [20, 34], obstacles: [0.2, 0.4], robots: [100, 200], lifelong_steps: 56}
  - {maps: aisles, weight: 0.03, side: [24, 44], obstacles: [0.25, 0.5], robots: [100, 180], lifelong_steps: 56}
max_crowd: 0.55
expert: {solver: lacam, effort: 1.5}
relabel: {rollouts: 400, pick: losses, share: 0.45}
rounds: 6
cases: 1300
samples: 5000000
batch: 4096
learning_rate: 0.0012
weight_decay: 0.05
bad_radio: 0.1
occlusion: 0.03
validation_cases: 100
