# Both hypotheses of the paper, and a recommendation for each dataset, in about a minute on two cores.
#   1. One multi-task network is at least as good as the single-task ones together.
#   2. Whitening or normalizing helps where the targets' mean variance is below 1, and hurts above it.
# A verdict needs converged jobs, so the decays are strong: 2% to 20% of the targets' deviation. Weaker ones
# give better models, and `ufmsweep tune` looks for those.
datasets:
  hopper:                        # mean variance 0.23
    path: ${UFMSWEEP_DATA:-../data}/hopper.h5
    train_rows: 2000
    test_rows: 2000
  swimmer:
    path: ${UFMSWEEP_DATA:-../data}/swimmer.h5
    train_rows: 1000
    test_rows: 200
grid:
  dataset: [hopper, swimmer]
  architecture: 16x3
  weight_decay: [0.01, 0.03, 0.1]
  preprocessing: [none, whiten, normalize]
  task: [multi, single]
  seed: [0, 1, 2]
  momentum: 0.9                  # converges about ten times sooner than the paper's plain SGD
  validation: 0.2                # these rows choose what is recommended
  batch_size: 200
  epochs: 10000
rules:
  - when: {dataset: swimmer}
    set: {target_scale: 2, weight_decay: [0.04, 0.12, 0.4]}    # mean variance 3.4
  - when: {task: single, preprocessing: [whiten, normalize]}
    skip: true
