# The raw jobs of ten-networks.yaml that draw the figure of depth, for about 32,000 steps each.
# `stop: converged` can end a deep network in a trough from which its error rises again.
datasets:
  swimmer: {path: ../../../data/swimmer.h5, train_rows: 1000, test_rows: 200}
  hopper: {path: ../../../data/hopper.h5, train_rows: 10000, test_rows: 2000}
grid:
  architecture: [128x1, 128x2, 128x3, 128x4, 128x5]
  weight_decay: 0.1
  task: [multi, single]
  seed: [0, 1, 2]
  epochs: 8192
rules:
  - when: {dataset: hopper}
    set: {epochs: 800}
