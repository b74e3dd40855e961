# Do the paper's two hypotheses hold on test rows when each side has its own best rate and decay?
# The paper compares at equal settings. Here the validation rows choose, under SGD and under AdamW, and
# results/published/best-against-best/compare.py compares the chosen networks.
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
  architecture: 16x3
  optimizer: [sgd, adamw]
  preprocessing: [none, whiten, normalize]
  task: [multi, single]
  seed: [0, 1, 2]
  validation: 0.2
  schedule: cosine
  epochs: 4000                   # 16,000 steps
rules:
  - when: {dataset: hopper}
    set: {epochs: 500}
  - when: {task: single, preprocessing: [whiten, normalize]}
    skip: true
  - when: {optimizer: sgd}
    set:
      momentum: 0.9
      weight_decay: [1e-6, 1e-5, 1e-4, 1e-3, 1e-2]
  - when: {optimizer: adamw}
    set:
      learning_rate: [0.001, 0.003, 0.01, 0.03, 0.1]
      weight_decay: [1e-3, 1e-2, 0.1, 1]
  # Mean variances of about 0.01, 0.25, 4 and 100 on the bundled data. Preprocessing undoes any scale.
  - when: {dataset: reacher, preprocessing: none}
    set: {target_scale: [1.1, 5.5, 22, 110]}
  - when: {dataset: swimmer, preprocessing: none}
    set: {target_scale: [0.11, 0.54, 2.2, 11]}
  - when: {dataset: hopper, preprocessing: none}
    set: {target_scale: [0.21, 1, 4.1, 21]}
  # SGD's best rate falls as the targets grow, so its range moves with them.
  - when: {optimizer: sgd, target_scale: [1.1, 0.11, 0.21]}
    set: {learning_rate: [0.03, 0.1, 0.3, 1, 3]}
  - when: {optimizer: sgd, target_scale: [5.5, 22, 0.54, 2.2, 1, 4.1]}
    set: {learning_rate: [0.003, 0.01, 0.03, 0.1, 0.3, 1]}
  - when: {optimizer: sgd, target_scale: [110, 11, 21]}
    set: {learning_rate: [1e-4, 3e-4, 0.001, 0.003, 0.01]}
