"""Times `ufmsweep report` on the paper's appendix B, and on 10,000 settings of a grid and of a search.

Each sweep is trained first, with narrow networks and few epochs. The report's work depends on the number of
jobs and of points in their learning curves, so the curves are then resampled to the length that 200,000
epochs give.

Usage: python bench/report.py build/ufmsweep
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

APPENDIX_B = Path(__file__).resolve().parents[1] / "sweeps" / "appendix-b.yaml"
NARROW = ["4x1", "4x2", "4x3", "6x1", "6x2", "6x3", "8x1", "8x2", "8x3"]
FULL_CURVE_POINTS = 68
REPEATS = 3

COMPARED = {"task": ["multi", "single"], "preprocessing": ["none", "whiten"], "validation": 0.2, "epochs": 4}
GRID = {
    "grid": COMPARED
    | {
        "architecture": NARROW[:5],
        "learning_rate": np.geomspace(1e-3, 0.1, 10).tolist(),
        "weight_decay": np.geomspace(1e-5, 0.1, 50).tolist(),
    }
}
SEARCH = {
    "grid": COMPARED
    | {
        "architecture": {"choice": NARROW},
        "activation": {"choice": ["relu", "silu", "gelu", "tanh"]},
        "batch_size": {"choice": [32, 64, 128]},
        "momentum": {"uniform": [0, 0.9]},
        "learning_rate": {"loguniform": [1e-3, 0.1]},
        "weight_decay": {"loguniform": [1e-5, 0.1]},
    },
    "search": {"samples": 2500},
}


def write_sweep(folder: Path, name: str, sweep: dict[str, object]) -> Path:
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 4))
    table = np.hstack([x, np.tanh(x @ random.normal(size=(4, 2)))])
    np.savetxt(folder / "table.csv", table, delimiter=",", header="a,b,c,d,y0,y1", comments="")
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"datasets": {"table": {"path": "table.csv", "targets": "y*"}}, **sweep}))
    return path


def train(program: str, sweep: Path, folder: Path, *changes: str) -> Path:
    options = [word for change in changes for word in ("--set", change)]
    command = [program, "run", str(sweep), "-o", str(folder), "--no-keep-state", *options]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "results.h5"


def lengthen_curves(results: Path) -> None:
    with h5py.File(results, "r+") as file:
        for name in list(file["curves"]):
            curves = file["curves"].pop(name)[()]
            old = np.arange(curves.shape[1])
            new = np.geomspace(0.01, old[-1], FULL_CURVE_POINTS)
            file["curves"][name] = [np.interp(new, old, curve) for curve in curves]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_report(program: str, name: str, results: Path) -> None:
    lengthen_curves(results)
    for _ in range(REPEATS):
        start, used = time.monotonic(), processor_seconds()
        subprocess.run([program, "report", str(results)], check=True, capture_output=True)
        wall, used = time.monotonic() - start, processor_seconds() - used
        figures = len(list(results.parent.glob("report/*.pdf")))
        megabytes = (results.parent / "report" / "index.html").stat().st_size / 1e6
        print(f"{name}: {wall:.1f} s ({used:.1f} s of CPU), {figures} figures, a page of {megabytes:.1f} MB")


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        results = train(
            program, APPENDIX_B, folder / "paper", "epochs=4", f"architecture={json.dumps(NARROW)}"
        )
        time_report(program, "appendix B", results)
        for name, sweep in (("grid", GRID), ("search", SEARCH)):
            time_report(program, name, train(program, write_sweep(folder, name, dict(sweep)), folder / name))


if __name__ == "__main__":
    main(sys.argv[1])
