"""`ufmsweep tune` on one core against CatBoost and RealMLP, on rows that none of them saw.

Usage: python bench/tune.py [--budgets 12 60] [--seeds 0 1] [--peers catboost realmlp] TABLE...
A TABLE is 'FILE.csv:TARGET,...', where a target may be a pattern such as 'act_*', or a JSON file that lists
tables. The peers need the packages catboost and pytabkit. Seconds are the processor's for a peer, and the
whole command's for `tune`.
"""

import argparse
import io
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from tune_peers import PEERS
from tune_tables import Table, name_tables, split

ROOT = Path(__file__).resolve().parents[1]


def tune(program: Path, table: Table, budget: float) -> tuple[np.ndarray, float]:
    """Its predictions, and the time that `tune` took."""
    with tempfile.TemporaryDirectory() as folder:
        table.seen.to_csv(f"{folder}/seen.csv", index=False)
        table.fresh.drop(columns=table.targets).to_csv(f"{folder}/fresh.csv", index=False)
        call = partial(subprocess.run, cwd=folder, check=True, capture_output=True, text=True)
        targets = ",".join(str(table.seen.columns.get_loc(name)) for name in table.targets)
        options = [
            f"--targets={targets}",
            f"--budget={budget}s",
            "--workers=1",
            "--threads=1",
            "--test-rows=0",
        ]
        start = time.monotonic()
        call([program, "tune", "seen.csv", *options, "--output=out"])
        taken = time.monotonic() - start
        return pd.read_csv(
            io.StringIO(call([program, "predict", "out", "fresh.csv"]).stdout)
        ).to_numpy(), taken


def measure(table: Table, seed: int, options: argparse.Namespace) -> dict[str, float]:
    row = {}
    for name in options.peers:
        start = time.process_time()
        row[name] = table.error(PEERS[name](table, seed))
        row[f"{name} s"] = time.process_time() - start
    for budget in options.budgets:
        predictions, taken = tune(options.program.resolve(), table, budget)
        row[f"tune {budget:g}"], row[f"tune {budget:g} s"] = table.error(predictions), taken
        if options.peers:
            row[f"ratio {budget:g}"] = table.error(predictions) / min(row[name] for name in options.peers)
    return row


def print_means(name: str, rows: list[dict[str, float]]) -> None:
    print(f"{name:16}", *(f"{geometric_mean(row[key] for row in rows):11.4g}" for key in rows[0]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--budgets", type=float, nargs="*", default=[12])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="each gives another split")
    parser.add_argument("--peers", choices=PEERS, nargs="*", default=list(PEERS))
    parser.add_argument("--program", type=Path, default=ROOT / "build/ufmsweep")
    options = parser.parse_args()
    rows: list[dict[str, float]] = []
    for path, targets in name_tables(options.tables):
        for seed in options.seeds:
            rows.append(measure(split(path, targets, seed), seed, options))
            if len(rows) == 1:
                print(f"{'':16}", *(f"{key:>11}" for key in rows[0]))
            print_means(path.stem, rows[-1:])
    print_means("geometric mean", rows)


if __name__ == "__main__":
    main()
