"""Prints the test errors of sweeps/best-against-best.yaml, each side at its own best rate and decay.

Usage: python compare.py JOBS.csv      the table of `ufmsweep export`, compressed or not; needs pandas
"""

import sys

import numpy as np
import pandas as pd

SIDE = ["optimizer", "dataset", "preprocessing", "task", "target_scale"]
CHOICE = ["learning_rate", "weight_decay"]


def chosen_jobs(jobs: pd.DataFrame) -> pd.DataFrame:
    """Those with the lowest mean validation error, for each side and target. No seed may have diverged."""
    setting = jobs.assign(error=jobs["validation_mse"].fillna(np.inf)).groupby([*SIDE, "target", *CHOICE])
    jobs = jobs.assign(error=setting["error"].transform("sum"))
    return jobs[jobs["error"] == jobs.groupby([*SIDE, "target"])["error"].transform("min")]


def ratios(jobs: pd.DataFrame) -> pd.DataFrame:
    """A row for each raw scale and seed. Errors are summed over targets, in the data's units."""
    errors = jobs.assign(error=jobs["test_mse"] / jobs["target_scale"] ** 2)
    is_raw = errors["preprocessing"] == "none"
    raw = errors[is_raw].pivot_table(
        "error", ["optimizer", "dataset", "seed", "target_scale"], "task", aggfunc="sum"
    )
    both = raw.join(errors[~is_raw].pivot_table("error", ["optimizer", "dataset", "seed"], "preprocessing"))
    return pd.DataFrame(
        {
            "multi / single": both["multi"] / both["single"],
            "whitened / raw": both["whiten"] / both["multi"],
            "normalized / raw": both["normalize"] / both["multi"],
        }
    )


def describe(by_seed: pd.Series) -> str:
    """The geometric mean, marked if all seeds lie on one side of 1."""
    mark = "↓" if by_seed.max() < 1 else "↑" if by_seed.min() > 1 else ""
    return f"{np.exp(np.log(by_seed).mean()):.2f}{mark}"


def main(path: str) -> None:
    chosen = chosen_jobs(pd.read_csv(path))
    by_seed = ratios(chosen).reset_index().set_index(["optimizer", "dataset", "target_scale"])
    print(by_seed.drop(columns="seed").groupby(level=[0, 1, 2]).agg(describe).to_string(), end="\n\n")
    print(chosen.groupby([*SIDE, "target"])[CHOICE].first().to_string())


if __name__ == "__main__":
    main(sys.argv[1])
