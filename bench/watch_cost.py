"""Measures what `status --watch` costs a run: one trainer, alone and watched on a terminal, in turns.

Usage: python bench/watch_cost.py build/ufmsweep [ROUNDS]
"""

import os
import pty
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).resolve().parents[1] / "data/reacher.h5"
SWEEP = f"""
datasets:
  reacher: {{path: "{DATA}", train_rows: 1000}}
grid: {{architecture: 64x3, weight_decay: [1e-4, 1e-3, 1e-2], folds: 5, epochs: 500}}
"""


class Cost(NamedTuple):
    """Seconds."""

    elapsed: float
    run_processor: float
    watcher_processor: float


def processor_seconds(process: subprocess.Popen[bytes]) -> float:
    """Waits for the process; its trainers count too."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    if process.wait() != 0:
        sys.exit(f"{process.args!r} failed")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(program: str, watched: bool) -> Cost:
    screen, terminal = pty.openpty()
    with tempfile.TemporaryDirectory() as scratch, open(screen), open(terminal):
        sweep, out = Path(scratch, "sweep.yaml"), Path(scratch, "out")
        sweep.write_text(SWEEP)
        start = time.perf_counter()
        run = subprocess.Popen(
            [program, "run", sweep, "-o", out, "--workers", "1", "--device", "cpu"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        if not watched:
            run_seconds = processor_seconds(run)
            return Cost(time.perf_counter() - start, run_seconds, 0)
        watcher = subprocess.Popen(
            [program, "status", out, "--watch"], stdout=terminal, env=os.environ | {"TERM": "xterm"}
        )
        run_seconds = processor_seconds(run)
        return Cost(time.perf_counter() - start, run_seconds, processor_seconds(watcher))


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    rounds = int(sys.argv[2]) if len(sys.argv) == 3 else 7
    pairs = [(measure(sys.argv[1], False), measure(sys.argv[1], True)) for _ in range(rounds)]
    print(f"Medians of {rounds} rounds, with their ranges")
    print("Alone, seconds:", spread([alone.elapsed for alone, _ in pairs]))
    print("Watched / alone, elapsed:", spread([watched.elapsed / alone.elapsed for alone, watched in pairs]))
    print("Watched / alone, processor:", spread([b.run_processor / a.run_processor for a, b in pairs]))
    print("The watcher, % of a core:", spread([100 * b.watcher_processor / b.elapsed for _, b in pairs]))


if __name__ == "__main__":
    main()
