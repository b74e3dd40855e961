#!/usr/bin/env python3
"""Times a step of a pack of networks beside PyTorch and JAX, on a GPU.

Each contender has a process and the GPU to itself, and one that fails costs only its own figures.
Needs a build with -DUFMSWEEP_TESTS=ON, and jax, torch and h5py.
"""

import argparse
import functools
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from peer_ufmsweep import UfmsweepPeer
from workload import ROOT, Contender, Workload, load_dataset, parse_architecture

CONTENDERS = {"ufmsweep": "ufmsweep", "eager": "PyTorch eager", "batched": "PyTorch batched", "jax": "JAX"}
CASES = ["256x3:fp32", "256x3:bf16", "256x3:tf32", "64x3:fp32", "16x3:fp32", "1024x3:bf16"]
# One wave of an H100, and the paper's packs. The peers sit these out.
CASES += [
    f"{network}:{size}" for network in ("256x3:fp32", "128x2:fp32", "64x3:fp32") for size in (132, 135, 162)
]

# For a pack of 128 on an H100: the most µs a network a step, and the least speed-up over every peer.
TARGET_MEMBERS = 128
TARGETS = {
    "256x3:fp32": (6, 1),
    "256x3:tf32": (4, 1),
    "256x3:bf16": (2.5, 1),
    "64x3:fp32": (math.inf, 3),
    "16x3:fp32": (math.inf, 3),
}

# The most by which a final error may be off, as a factor. Only the CPU draws the same random numbers.
FROM_CPU = {"fp32": 1.02, "tf32": 1.15, "bf16": 1.15}
FROM_PEER = 2

WEIGHTS_OF_256X3 = 135_000
OUT_OF_TIME = 124  # the exit status that `timeout` has for it


class Result(NamedTuple):
    microseconds: float = math.nan
    error: float = math.nan
    error_on_cpu: float = math.nan
    description: str = "no figures"


Results = dict[str, dict[str, Result]]  # by contender and case


def has_peers(name: str) -> bool:
    return name.count(":") == 1


def case(text: str) -> str:
    architecture, precision, *members = text.split(":")
    parse_architecture(architecture)
    if precision not in FROM_CPU or not all(map(str.isdigit, members)):
        raise ValueError(text)
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add(
        "cases",
        nargs="*",
        type=case,
        default=CASES,
        metavar="WIDTHxDEPTH:PRECISION[:MEMBERS]",
        help="what to time",
    )
    add("--build", type=Path, default=ROOT / "build", help="the build folder")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries this script out")
    add("--members", type=int, default=TARGET_MEMBERS, help="networks in the pack")
    add("--epochs", type=int, default=100, help="of a turn; fewer for networks larger than 256x3")
    add("--turns", type=int, default=3, help="after one to warm up; the median counts")
    add("--seconds", type=float, default=600, help="after which the contenders are stopped")
    add("--contender", choices=CONTENDERS, help=argparse.SUPPRESS)
    return parser.parse_args()


def open_contender(
    options: argparse.Namespace, workload: Workload, members: int
) -> AbstractContextManager[Contender]:
    if options.contender == "ufmsweep":
        return UfmsweepPeer(options.build / "bench" / "step_timer", workload, options.device, members)
    if options.contender == "jax":
        os.environ["JAX_PLATFORMS"] = options.device  # or it would quietly fall back on the CPU
        from gpu_jax import BatchedJaxPeer

        return nullcontext(BatchedJaxPeer(workload, members))
    from gpu_torch import BatchedTorchPeer, EagerTorchPeer

    if options.contender == "eager":
        return nullcontext(EagerTorchPeer(workload, options.device))
    return nullcontext(BatchedTorchPeer(workload, options.device, members))


def workload_of(name: str) -> Workload:
    architecture, precision = name.split(":")
    return Workload(*load_dataset("reacher"), widths=parse_architecture(architecture), precision=precision)


@functools.cache
def error_on_cpu(build: Path, name: str, epochs: int) -> float:
    with UfmsweepPeer(build / "bench" / "step_timer", workload_of(name)) as cpu:
        cpu.train(epochs)
        return cpu.training_error()


def measure(options: argparse.Namespace, name: str) -> Result:
    architecture, precision, *size = name.split(":")
    members = int(size[0]) if size else options.members
    name = f"{architecture}:{precision}"
    workload = workload_of(name)
    weights = sum(inputs * outputs for inputs, outputs in workload.layers)
    epochs = math.ceil(options.epochs * min(1, WEIGHTS_OF_256X3 / weights))
    steps = epochs * workload.steps_per_epoch * (1 if options.contender == "eager" else members)
    with open_contender(options, workload, members) as contender:
        turns = [contender.train(epochs).wall for _ in range(options.turns + 1)]
        error, description = contender.training_error(), contender.description
    on_cpu = (
        error_on_cpu(options.build, name, epochs * len(turns))
        if options.contender == "ufmsweep"
        else math.nan
    )
    return Result(1e6 * statistics.median(turns[1:]) / steps, error, on_cpu, description)


def run_contender(options: argparse.Namespace, contender: str, deadline: float) -> dict[str, Result]:
    command = [sys.executable, __file__, *sys.argv[1:], "--contender", contender]
    try:
        output = subprocess.run(command, stdout=subprocess.PIPE, timeout=deadline - time.monotonic()).stdout
    except subprocess.TimeoutExpired as late:
        print(f"{CONTENDERS[contender]} ran out of time")
        output = late.stdout or b""
    measured = dict(json.loads(line) for line in output.splitlines() if line.startswith(b'["'))
    return {name: Result(*measured.get(name, ())) for name in options.cases}


def speed_up(results: Results, name: str) -> float:
    """Over the fastest peer, and NaN unless all were measured."""
    ours, *peers = (results[contender][name].microseconds for contender in CONTENDERS)
    return math.nan if any(map(math.isnan, peers)) else min(peers) / ours


def print_tables(options: argparse.Namespace, results: Results) -> None:
    for contender, label in CONTENDERS.items():
        print(f"{label}: {results[contender][options.cases[0]].description}")
    print(
        f"Packs of {options.members} on {options.device}, Reacher, batch 256; median of {options.turns} turns"
    )
    labels = "".join(f"{label:>17}" for label in CONTENDERS.values())
    print(f"\n{'µs a network a step':22}{labels}{'speed-up':>10}")
    for name in filter(has_peers, options.cases):
        cells = "".join(f"{results[contender][name].microseconds:17.3f}" for contender in CONTENDERS)
        print(f"{name:22}{cells}{speed_up(results, name):10.2f}")
    for name in itertools.filterfalse(has_peers, options.cases):
        ours = results["ufmsweep"][name]
        print(f"{name:22}{ours.microseconds:17.3f}   {ours.description}")


def judge_errors(options: argparse.Namespace, results: Results) -> bool:
    """Prints the final errors, and returns whether ufmsweep's are all as they should be."""
    print(
        f"\n{'final training error':22}"
        + "".join(f"{label:>17}" for label in (*CONTENDERS.values(), "on the CPU"))
    )
    verdicts = []
    for name in options.cases:
        ours, *peers = (results[contender][name] for contender in CONTENDERS)
        limits = [(ours.error_on_cpu, FROM_CPU[name.split(":")[1]])]
        limits += [(peer.error, FROM_PEER) for peer in peers if not math.isnan(peer.microseconds)]
        wrong = not math.isnan(ours.microseconds) and not all(
            1 / factor <= ours.error / error <= factor for error, factor in limits
        )
        errors = [ours.error, *(peer.error for peer in peers), ours.error_on_cpu]
        print(f"{name:22}" + "".join(f"{error:17.5f}" for error in errors) + ("   WRONG" if wrong else ""))
        verdicts.append(not wrong)
    return all(verdicts)


def print_targets(options: argparse.Namespace, results: Results) -> None:
    for name in options.cases:
        ours = results["ufmsweep"][name]
        if name in TARGETS and options.members == TARGET_MEMBERS and "H100" in ours.description:
            most, least = TARGETS[name]
            met = ours.microseconds <= most and speed_up(results, name) >= least
            limit = f" and at most {most} µs" if most < math.inf else ""
            print(f"Target for {name}, a speed-up of at least {least}{limit}: {'met' if met else 'NOT MET'}")


def main() -> int:
    options = parse_arguments()
    if options.contender:
        for name in options.cases:
            if has_peers(name) or options.contender == "ufmsweep":
                print(json.dumps([name, measure(options, name)]), flush=True)
        return 0
    deadline = time.monotonic() + options.seconds
    results = {contender: run_contender(options, contender, deadline) for contender in CONTENDERS}
    print_tables(options, results)
    sound = judge_errors(options, results)
    print_targets(options, results)
    figures = [
        speed_up(results, name) if has_peers(name) else results["ufmsweep"][name].microseconds
        for name in options.cases
    ]
    if sound and any(map(math.isnan, figures)) and time.monotonic() >= deadline:
        return OUT_OF_TIME
    return int(not sound or any(map(math.isnan, figures)))


if __name__ == "__main__":
    sys.exit(main())
