# The sweep that scripts/gpu-check runs on a GPU and on the CPU. The persistent kernel can take 16x3, and the
# graphs both networks. It is short enough for rounding differences to stay small.
name: gpu-check
datasets:
  hopper:
    path: ../data/hopper.h5
    train_rows: 600
    test_rows: 200
grid:
  architecture: [16x3, 256x2]
  weight_decay: [1e-4, 1e-2]
  preprocessing: [none, whiten]
  task: [multi, single]
  seed: [0, 1]
  epochs: 40
  learning_rate: 0.003
  momentum: 0.5
  input_scaling: standardize
rules:
  - when: {task: single, preprocessing: whiten}
    skip: true
