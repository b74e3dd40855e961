"""One network for all targets against one for each, when most rows lack one of the targets.

Usage: python bench/hidden_targets.py [--program build/ufmsweep]
On each bundled dataset, the first target is hidden in a share of the first 1,000 rows. Each side takes its
own best setting by validation error, and the test error of that target is averaged over folds and seeds.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
ROWS, TEST_ROWS, SHARES, SEEDS = 1000, 200, (0, 0.5, 0.9), 3

SWEEP = """
datasets:
  table: {path: table.csv, targets: "y*", test_rows: %d}
grid: {task: [multi, single], weight_decay: [0.01, 0.04, 0.16], architecture: 32x3, activation: silu,
       optimizer: muon, learning_rate: 0.02, beta2: 0.95, batch_size: 64, epochs: 120, schedule: cosine,
       input_scaling: robust, preprocessing: normalize, folds: 5, stop: validation, patience: 1e9, seed: %d}
"""


def write_table(path: Path, dataset: str, share: float, seed: int) -> float:
    """Returns the variance of the first target in the test rows."""
    with h5py.File(ROOT / f"data/{dataset}.h5") as file:
        x, y = (
            np.vstack([file[name][:ROWS], file[name][-TEST_ROWS:]]) for name in ("observations", "actions")
        )
    y[np.random.RandomState(seed).permutation(ROWS)[: round(share * ROWS)], 0] = np.nan
    pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(y).add_prefix("y")).to_csv(path, index=False)
    return float(y[ROWS:, 0].var())


def errors_by_task(program: Path, dataset: str, share: float, seed: int) -> pd.Series:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        variance = write_table(folder / "table.csv", dataset, share, seed)
        (folder / "sweep.yaml").write_text(SWEEP % (TEST_ROWS, seed))
        subprocess.run(
            [program, "run", "sweep.yaml", "-o", "out"], cwd=folder, check=True, capture_output=True
        )
        with (folder / "jobs.csv").open("w") as jobs:
            subprocess.run([program, "export", "out"], cwd=folder, check=True, stdout=jobs)
        columns = ["validation_mse_by_target_0", "test_mse_by_target_0"]
        settings = pd.read_csv(folder / "jobs.csv").groupby(["task", "weight_decay"])[columns].mean()
    best = settings.loc[settings[columns[0]].groupby("task").idxmin()]
    return best[columns[1]].droplevel("weight_decay") / variance


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/ufmsweep")
    program = parser.parse_args().program.resolve()
    print("dataset  hidden  one network  its own  ratio (least to most over seeds)")
    for dataset in ("reacher", "swimmer", "hopper"):
        for share in SHARES:
            errors = pd.DataFrame(errors_by_task(program, dataset, share, seed) for seed in range(SEEDS))
            multi, single, ratios = (
                errors["multi"].mean(),
                errors["single"].mean(),
                errors["multi"] / errors["single"],
            )
            spread = f"({ratios.min():.2f} to {ratios.max():.2f})"
            print(
                f"{dataset:8} {share:6.0%} {multi:12.4f} {single:8.4f} {multi / single:6.2f} {spread}",
                flush=True,
            )


if __name__ == "__main__":
    main()
