#!/usr/bin/env python3
"""Measures the program around the training: memory, idle cost, and how it scales with jobs and ranks.

It needs only build/ufmsweep and mpirun. The `million` part takes minutes and about 2 GB of disk.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TRIVIAL = {"architecture": "4x1", "epochs": 1, "weight_decay": {"logspace": [-5, -1, 100]}}


@dataclass
class Bench:
    program: Path
    folder: Path

    def command(self, verb: str, grid: dict[str, object], rows: int = 1000, ranks: int = 0) -> list[str]:
        data = {"path": str(ROOT / "data/reacher.h5"), "train_rows": rows, "test_rows": rows // 5}
        sweep = self.folder / "sweep.yaml"
        sweep.write_text(json.dumps({"datasets": {"reacher": data}, "grid": grid}))
        launcher = ["mpirun", "--oversubscribe", "--allow-run-as-root", "-n", str(ranks)] if ranks else []
        return [
            *launcher,
            str(self.program),
            verb,
            str(sweep),
            "-o",
            str(self.folder / "out"),
            "--device",
            "cpu",
        ]

    def files(self) -> int:
        return sum(path.is_file() for path in (self.folder / "out").rglob("*"))


def measure(command: list[str]) -> str:
    """Runs it, and gives its wall time and the peak memory of its largest process."""
    start = time.monotonic()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise SystemExit(log.read().decode())
    return f"{time.monotonic() - start:.1f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def children(process: int) -> list[int]:
    threads = Path(f"/proc/{process}/task").iterdir()
    return [int(child) for thread in threads for child in (thread / "children").read_text().split()]


def processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def footprint(bench: Bench) -> None:
    seconds = 10
    grid: dict[str, object] = {
        "architecture": "256x3",
        "epochs": 100,
        "weight_decay": 1e-3,
        "seed": {"arange": 1000},
    }
    launcher = subprocess.Popen(
        bench.command("run", grid, ranks=2), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        time.sleep(4)
        coordinator, relay = sorted(children(launcher.pid), key=lambda rank: len(children(rank)))
        before = [processor_seconds(rank) for rank in (coordinator, relay)]
        time.sleep(seconds)
        for name, rank, start in zip(
            ("coordinator", "worker rank"), (coordinator, relay), before, strict=True
        ):
            print(f"waiting {name}: {100 * (processor_seconds(rank) - start) / seconds:.1f}% of a core")
        peak = Path(f"/proc/{children(relay)[0]}/status").read_text().split("VmHWM:")[1].split()[0]
        print(f"trainer of 256x3 networks: {int(peak) * 1024 / 1e6:.0f} MB at its peak")
    finally:
        launcher.send_signal(signal.SIGUSR1)
        launcher.wait()


def trivial(bench: Bench) -> None:
    figures = measure(bench.command("run", TRIVIAL | {"seed": {"arange": 200}}, ranks=3))
    print(f"20,000 trivial jobs on 3 ranks: {figures}, {bench.files()} files")


def many_ranks(bench: Bench) -> None:
    figures = measure(bench.command("run", TRIVIAL | {"seed": {"arange": 20}}, ranks=32))
    print(f"2,000 trivial jobs on 32 ranks: {figures}, {bench.files()} files")


def million(bench: Bench) -> None:
    grid = TRIVIAL | {"seed": {"arange": 10_000}}
    for what, verb in (("plan", "plan"), ("run", "run"), ("resume, finished", "run")):
        figures = measure(bench.command(verb, grid, rows=50))
        print(f"a million jobs on 50 rows, {what}: {figures}, {bench.files()} files")


PARTS: dict[str, Callable[[Bench], None]] = {
    "footprint": footprint,
    "trivial": trivial,
    "ranks": many_ranks,
    "million": million,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="by default all")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory(dir=arguments.build) as folder:
            PARTS[part](Bench(arguments.build.resolve() / "ufmsweep", Path(folder)))


if __name__ == "__main__":
    main()
