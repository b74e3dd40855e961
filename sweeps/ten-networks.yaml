# All ten of the paper's architectures under its recipe, at its strongest decay, until they converge; and
# weaker decays for some. results/published has the run.
datasets:
  reacher:
    path: ${UFMSWEEP_DATA:-../data}/reacher.h5
    train_rows: 1000
    test_rows: 200
  swimmer:
    path: ${UFMSWEEP_DATA:-../data}/swimmer.h5
    train_rows: 1000
    test_rows: 200
  hopper:
    path: ${UFMSWEEP_DATA:-../data}/hopper.h5
    train_rows: 10000
    test_rows: 2000
grid:
  dataset: [reacher, swimmer, hopper]
  architecture: [16x1, 16x3, 128x1, 64x3, 128x2, 128x3, 128x4, 128x5, 256x3, 1024x3]
  weight_decay: [0.1, 0.0316228, 0.01, 0.00316228]
  preprocessing: [none, whiten, normalize]
  task: [multi, single]
  seed: [0, 1, 2]
  epochs: 200000
  stop: converged
rules:
  - when: {dataset: hopper}
    set: {epochs: 40000}
  - when: {task: single, preprocessing: [whiten, normalize]}
    skip: true
  # What follows keeps the sweep to a few core-hours.
  - when: {architecture: 1024x3, seed: [1, 2]}
    skip: true
  - when: {architecture: 1024x3, preprocessing: [whiten, normalize]}
    skip: true
  - when: {weight_decay: [0.0316228, 0.01, 0.00316228], preprocessing: [whiten, normalize]}
    skip: true
  - when: {weight_decay: 0.0316228, architecture: [16x1, 16x3, 64x3, 1024x3]}
    skip: true
  - when: {weight_decay: 0.0316228, architecture: [128x3, 128x4, 128x5, 256x3], seed: [1, 2]}
    skip: true
  - when: {weight_decay: [0.01, 0.00316228], architecture: [16x1, 16x3, 64x3, 128x2, 128x3, 128x4, 128x5, 256x3, 1024x3]}
    skip: true
  - when: {weight_decay: 0.00316228, seed: [1, 2]}
    skip: true
