#!/usr/bin/env python3
"""Counts the device memory that one network's step reads and writes, in MB, on the pretend GPU.

The count is of the real kernels and library calls, with no cache from one to the next. The network has
Reacher's 11 inputs and 2 targets, a batch of 256, and no momentum. Needs a build with -DUFMSWEEP_TESTS=ON.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

PRECISIONS = ["fp32", "tf32", "bf16"]
BATCH, INPUTS, TARGETS = 256, 11, 2


def count_bytes(build: Path, architecture: str, precision: str, steps: int) -> int:
    """Of a whole process, which also checks and evaluates its pack."""
    width, depth = architecture.split("x")
    sizes = [BATCH, INPUTS, TARGETS, BATCH, 0.01, 0.001, 0, 1, *[width] * int(depth)]
    with tempfile.NamedTemporaryFile("r") as total:
        environment = os.environ | {
            "UFMSWEEP_CUDA_PLUGIN": str(build / "tests/cuda/libufmsweep-counting-cuda.so"),
            "UFMSWEEP_GPU_PATH": "plain",  # the graph path replays the same launches
            "CUDA_VISIBLE_DEVICES": "0",
            "FAKE_CUDA_TRAFFIC": total.name,
        }
        command = [str(build / "bench/step_timer"), "cuda", precision, "sgd", "relu", "/dev/zero"]
        command += map(str, sizes)
        subprocess.run(
            command, input=f"{steps}\n", env=environment, text=True, check=True, stdout=subprocess.DEVNULL
        )
        return int(total.read())


def step_megabytes(build: Path, architecture: str, precision: str) -> float:
    one, two = (count_bytes(build, architecture, precision, steps) for steps in (1, 2))
    return round((two - one) / 1e6, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="*", default=["256x3", "1024x3"], metavar="WIDTHxDEPTH")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    parser.add_argument("--json", action="store_true", help="print {architecture: {precision: MB}}")
    options = parser.parse_args()
    traffic = {
        architecture: {
            precision: step_megabytes(options.build, architecture, precision) for precision in PRECISIONS
        }
        for architecture in options.architectures
    }
    if options.json:
        print(json.dumps(traffic))
        return
    print(f"{'MB a step':12}" + "".join(f"{precision:>8}" for precision in PRECISIONS))
    for architecture, row in traffic.items():
        print(f"{architecture:12}" + "".join(f"{megabytes:8.2f}" for megabytes in row.values()))


if __name__ == "__main__":
    main()
