# Run it with and without --set search.halving=3, and compare the steps and each preprocessing's best error.
datasets:
  table: {path: ../data/reacher.h5, shuffle_rows: 0}
grid:
  architecture: 32x3
  activation: silu
  input_scaling: standardize
  preprocessing: [none, whiten, normalize]
  optimizer: adamw
  learning_rate: {loguniform: [1e-4, 0.1]}
  weight_decay: {loguniform: [1e-4, 1]}
  schedule: cosine
  batch_size: 64
  folds: 3
  epochs: 270
search:
  samples: 27
