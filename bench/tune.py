"""`ufmsweep tune` on one core against a PyTorch script with the same time, on rows that neither saw.

Usage: python bench/tune.py [--budget 12] [--seeds 1] [--realmlp] [--only NAME ...] ['FILE.csv:TARGETS' ...]
TARGETS is a pattern for the CSV file's header, such as 'act_*'.
"""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import tune_peers
import tune_tables
from tune_tables import Table

ROOT = Path(__file__).resolve().parents[1]


def tune(program: Path, table: Table, seconds: float) -> tuple[np.ndarray, float]:
    """Its predictions, and the time that `tune` took."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/seen.npz", x=table.x, y=table.y)
        np.savez(f"{folder}/held.npz", x=table.held_x)
        call = partial(subprocess.run, cwd=folder, check=True, capture_output=True, text=True)
        start = time.monotonic()
        call(
            [
                program,
                "tune",
                "seen.npz",
                "--inputs=x",
                "--targets=y",
                f"--budget={seconds}s",
                "--device=cpu",
                "--output=out",
            ]
        )
        taken = time.monotonic() - start
        output = call([program, "predict", "out", "held.npz"]).stdout
    return np.loadtxt(io.StringIO(output), delimiter=",", skiprows=1, ndmin=2), taken


def list_tables(files: list[str]) -> dict[str, Callable[[int], Table]]:
    tables: dict[str, Callable[[int], Table]] = {}
    for file in files:
        path, _, targets = file.rpartition(":")
        tables[Path(path).name] = partial(tune_tables.from_csv, Path(path), targets)
    tables |= {f"{name}.h5": partial(tune_tables.bundled, name) for name in tune_tables.BUNDLED}
    return tables | tune_tables.MADE_UP


def measure(table: Table, seed: int, options: argparse.Namespace) -> dict[str, float]:
    script = table.error(tune_peers.script(table, options.budget, seed))
    predictions, taken = tune(options.program.resolve(), table, options.budget)
    row = {
        "script's error": script,
        "tune / script": table.error(predictions) / script,
        "tune's seconds": taken,
    }
    if options.realmlp:
        start = time.monotonic()
        row["RealMLP / script"] = table.error(tune_peers.realmlp(table, seed)) / script
        row["RealMLP's seconds"] = time.monotonic() - start
    return row


def print_means(name: str, rows: list[dict[str, float]]) -> None:
    print(f"{name:16}", *(f"{geometric_mean(row[key] for row in rows):18.3g}" for key in rows[0]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--budget", type=float, default=12)
    parser.add_argument("--seeds", type=int, default=1, help="each gives another split")
    parser.add_argument("--realmlp", action="store_true", help="needs pytabkit, and takes its own time")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--program", type=Path, default=ROOT / "build/ufmsweep")
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    everything: list[dict[str, float]] = []
    for name, make in list_tables(options.files).items():
        if options.only and name not in options.only:
            continue
        for seed in range(options.seeds):
            everything.append(measure(make(seed), seed, options))
            if len(everything) == 1:
                print(f"{'':16}", *(f"{key:>18}" for key in everything[0]))
            print_means(name, everything[-1:])
    print_means("geometric mean", everything)


if __name__ == "__main__":
    main()
