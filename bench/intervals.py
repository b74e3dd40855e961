"""How many fresh rows the intervals of `predict --interval` hold, and their width over that of ridge's.

Usage: python bench/intervals.py [--effort 2] [--level 0.9] [--keep DIR] 'FILE.csv:TARGETS[:EPISODE]' ...
TARGETS are names or patterns, with commas between. A fifth of the rows is kept fresh, or more of a large
table. EPISODE is the number of rows in an episode, which then stays whole. Ridge regression gets intervals of
one width for each target, from its errors over five folds. Needs pandas and scikit-learn.
"""

import argparse
import fnmatch
import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

ROOT = Path(__file__).resolve().parents[1]
MOST_SEEN, MOST_FRESH = 4800, 4000


def split(table: pd.DataFrame, episode: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    if episode == 1:
        table = table.sample(frac=1, random_state=0)
    seen = min(len(table) * 4 // 5, MOST_SEEN if episode == 1 else len(table)) // episode * episode
    return table[:seen], table[seen : seen + MOST_FRESH]


def ridge_widths(seen: pd.DataFrame, targets: list[str], level: float) -> np.ndarray:
    inputs = pd.get_dummies(seen.drop(columns=targets), dtype=float)
    inputs = ((inputs - inputs.mean()) / inputs.std()).fillna(0)
    ridge = RidgeCV(np.logspace(-6, 4, 11), alpha_per_target=len(targets) > 1)
    truth = seen[targets].to_numpy()
    predicted = cross_val_predict(ridge, inputs.to_numpy(), truth, cv=KFold(5)).reshape(truth.shape)
    return 2 * np.quantile(abs(predicted - truth), level * (1 + 1 / len(seen)), axis=0, method="higher")


def prepare(file: str, folder: Path, options: argparse.Namespace) -> None:
    path, patterns, *episode = file.split(":")
    table = pd.read_csv(path, sep=None, engine="python")
    targets = [name for name in table if any(fnmatch.fnmatch(name, p) for p in patterns.split(","))]
    seen, fresh = split(table, int(episode[0]) if episode else 1)
    folder.mkdir(parents=True, exist_ok=True)
    seen.to_csv(folder / "seen.csv", index=False)
    fresh.to_csv(folder / "fresh.csv", index=False)
    words = ["--targets", ",".join(targets), "--effort", options.effort, "--test-rows", "0", "--workers", "1"]
    subprocess.run(
        [options.program, "tune", "seen.csv", "-o", "out", *words],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    pd.Series(ridge_widths(seen, targets, options.level), targets).to_csv(
        folder / f"ridge-{options.level}.csv"
    )


def measure(file: str, root: Path, options: argparse.Namespace) -> dict[str, float]:
    folder = root / Path(file.split(":")[0]).stem
    if not (folder / f"ridge-{options.level}.csv").exists():
        prepare(file, folder, options)
    ridge = pd.read_csv(folder / f"ridge-{options.level}.csv", index_col=0).iloc[:, 0]
    command = [options.program, "predict", "out", "fresh.csv", "--interval", str(options.level), "--outside"]
    output = subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    answer = pd.read_csv(io.BytesIO(output.stdout))
    truth = pd.read_csv(folder / "fresh.csv")[ridge.index].to_numpy()
    low, high = (answer[ridge.index + end].to_numpy() for end in ("_low", "_high"))
    return {
        "coverage": ((low <= truth) & (truth <= high)).mean(),
        "mean width": ((high - low).mean(0) / ridge.to_numpy()).mean(),
        "median width": (np.median(high - low, 0) / ridge.to_numpy()).mean(),
        "outside": answer["outside"].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--effort", default="2")
    parser.add_argument("--level", type=float, default=0.9)
    parser.add_argument("--keep", type=Path, help="a folder in which the tuned models stay for the next run")
    parser.add_argument("--program", type=lambda path: Path(path).resolve(), default=ROOT / "build/ufmsweep")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        rows = {Path(file.split(":")[0]).name: measure(file, root, options) for file in options.files}
    results = pd.DataFrame(rows).T
    results.loc["mean"] = results.mean()
    print(results.round(3).to_string())


if __name__ == "__main__":
    main()
