#!/usr/bin/env python3
"""Times a training step of ufmsweep beside JAX and PyTorch, on one core and on the bundled data.

The contenders take turns, so that a change in the machine's speed reaches all of them. Then the
networks that `tune` trains, with Muon and the periodic embedding, beside JAX. Then checks of
ufmsweep alone: a long run at a strong decay, whose weights would end as slow denormals; bf16; two
trainers on two cores; one network on two threads; and what early stopping adds to a short epoch.
Needs a build with -DUFMSWEEP_TESTS=ON, and jax, torch and h5py.
"""

import argparse
import itertools
import os
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from peer_ufmsweep import UfmsweepPeer
from workload import (
    ROOT,
    TRAINING_ROWS,
    Contender,
    Timing,
    Workload,
    load_dataset,
    made_up_table,
    parse_architecture,
)

PAPER_ARCHITECTURES = "16x1 16x3 128x1 64x3 128x2 128x3 128x4 128x5 256x3 1024x3"
PARTS = ["peers", "muon", "denormals", "bf16", "scaling", "threads", "stopping"]
STRONG_DECAY = 0.1
RATES = {"sgd": 0.01, "adamw": 0.001}
SHORT_EPOCH_ROWS, VALIDATION_ROWS = 512, 128
MUON_ARCHITECTURES, MUON_BATCHES, MUON_ROWS, MUON_INPUTS = ["32x3", "64x3"], [32, 128], 1024, 16


def architecture(text: str) -> str:
    parse_architecture(text)
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "architectures",
        nargs="*",
        type=architecture,
        default=PAPER_ARCHITECTURES.split(),
        metavar="WIDTHxDEPTH",
        help="to time beside the peers (default: all of the paper's)",
    )
    add("--build", type=Path, default=ROOT / "build", help="the build folder (default: %(default)s)")
    add("--dataset", choices=TRAINING_ROWS, default="reacher", help="(default: %(default)s)")
    add("--optimizer", choices=RATES, default="sgd", help="(default: %(default)s)")
    add("--activation", choices=["relu", "silu"], default="relu", help="(default: %(default)s)")
    add("--batch", type=int, default=256, help="(default: %(default)s)")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to run (default: all)")
    add(
        "--clock",
        choices=Timing._fields,
        default="wall",
        help="processor time suits a core that has other work, but not threads (default: %(default)s)",
    )
    add("--repeats", type=int, default=41, help="turns of each contender (default: %(default)s)")
    add(
        "--seconds",
        type=float,
        default=0.05,
        help="about the length of ufmsweep's turn (default: %(default)s)",
    )
    add(
        "--long-run",
        type=architecture,
        default="64x3",
        metavar="WIDTHxDEPTH",
        help="of the denormal and stopping checks (default: %(default)s)",
    )
    add("--long-steps", type=int, default=200_000, help="of the denormal check (default: %(default)s)")
    add(
        "--scaled",
        type=architecture,
        default="256x3",
        metavar="WIDTHxDEPTH",
        help="of the bf16 and two-core checks (default: %(default)s)",
    )
    add(
        "--threaded",
        nargs="+",
        type=architecture,
        default=["256x3", "1024x3"],
        metavar="WIDTHxDEPTH",
        help="of the check of threads (default: %(default)s)",
    )
    add("--threads", type=int, default=2, help="of that check, each with a core (default: %(default)s)")
    options = parser.parse_args()
    options.timer = options.build / "bench" / "step_timer"
    if not options.timer.exists():
        parser.error(f"{options.timer} is missing: build with -DUFMSWEEP_TESTS=ON, or give --build")
    if options.clock != "wall" and "threads" in options.parts:
        parser.error("the check of threads needs the wall clock: choose other --parts")
    if min(options.repeats, options.long_steps, options.batch, options.threads) < 1:
        parser.error("--repeats, --long-steps, --batch and --threads must be at least 1")
    return options


def isolate(core: int) -> None:
    """Must come before the peers are imported: they size their thread pools as they load."""
    os.sched_setaffinity(0, {core})
    os.environ["JAX_PLATFORMS"] = "cpu"
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)


def workload_for(options: argparse.Namespace, name: str) -> Workload:
    return Workload(
        *load_dataset(options.dataset),
        widths=parse_architecture(name),
        rate=RATES[options.optimizer],
        batch=options.batch,
        optimizer=options.optimizer,
        activation=options.activation,
    )


def epochs_per_turn(options: argparse.Namespace, workload: Workload) -> int:
    with UfmsweepPeer(options.timer, workload) as peer:
        return max(1, round(options.seconds / min(peer.train(1).wall for _ in range(3))))


def step_microseconds(turns: Sequence[Timing], steps: int, clock: str = "wall") -> list[float]:
    return [1e6 * getattr(turn, clock) / steps for turn in turns]


def take_turns(
    options: argparse.Namespace, workload: Workload, contenders: Sequence[Contender], length: int = 1
) -> list[list[float]]:
    """Each contender's microseconds a step, turn by turn. The first round warms up, and does not count."""
    epochs = length * epochs_per_turn(options, workload)
    rounds = [[contender.train(epochs) for contender in contenders] for _ in range(options.repeats + 1)]
    steps = epochs * workload.steps_per_epoch
    return [step_microseconds(turns, steps, options.clock) for turns in zip(*rounds[1:], strict=True)]


def compare_with_peers(options: argparse.Namespace) -> None:
    from peer_jax import JaxPeer
    from peer_torch import TorchPeer

    print(f"Beside {JaxPeer.description} and {TorchPeer.description}:\n")
    groups = (
        f"{'median µs a step':^30}{'speed-up, medians':^20}{'best turns':^20}{'final training error':^30}"
    )
    print(f"{'':8}{groups}".rstrip())
    names = ["ufmsweep", "JAX", "PyTorch"]
    print(f"{'network':8}" + "".join(f"{name:>10}" for name in names + 2 * names[1:] + names))
    for name in options.architectures:
        workload = workload_for(options, name)
        with UfmsweepPeer(options.timer, workload) as ours:
            contenders: list[Contender] = [ours, JaxPeer(workload), TorchPeer(workload)]
            turns = take_turns(options, workload, contenders)
        medians, bests = [statistics.median(times) for times in turns], [min(times) for times in turns]
        cells = [f"{time:10.1f}" for time in medians]
        cells += [f"{time / times[0]:10.2f}" for times in (medians, bests) for time in times[1:]]
        cells += [f"{contender.training_error():10.4f}" for contender in contenders]
        print(f"{name:8}" + "".join(cells), flush=True)


def compare_muon_with_jax(options: argparse.Namespace) -> None:
    from peer_jax import JaxPeer

    print(f"\nMuon, SiLU and {MUON_INPUTS} embedded inputs, beside {JaxPeer.description}:\n")
    print(f"{'':16}{'median µs a step':^20}{'speed-up':^20}{'final training error':>20}")
    names = ["ufmsweep", "JAX", "medians", "best turns", "ufmsweep", "JAX"]
    print(f"{'network':8}{'batch':>6}" + "".join(f"{name:>11}" for name in names))
    table = made_up_table(MUON_ROWS, MUON_INPUTS)
    recipe = Workload(*table, (), 0.1, 0.02, optimizer="muon", activation="silu", embedded=MUON_INPUTS)
    for name, batch in itertools.product(MUON_ARCHITECTURES, MUON_BATCHES):
        workload = replace(recipe, widths=parse_architecture(name), batch=batch)
        with UfmsweepPeer(options.timer, workload) as ours:
            contenders: list[Contender] = [ours, JaxPeer(workload)]
            turns = take_turns(options, workload, contenders)
        medians, bests = [statistics.median(times) for times in turns], [min(times) for times in turns]
        cells = [f"{time:11.1f}" for time in medians]
        cells += [f"{times[1] / times[0]:11.2f}" for times in (medians, bests)]
        cells += [f"{contender.training_error():11.4f}" for contender in contenders]
        print(f"{name:8}{batch:6}" + "".join(cells), flush=True)


def compare_precisions(options: argparse.Namespace) -> None:
    workload = workload_for(options, options.scaled)
    with (
        UfmsweepPeer(options.timer, workload) as fp32,
        UfmsweepPeer(options.timer, replace(workload, precision="bf16")) as bf16,
    ):
        exact, rounded = map(statistics.median, take_turns(options, workload, [fp32, bf16]))
    print(f"{options.scaled} in bf16: {exact / rounded:.2f} times the speed of fp32")


def check_denormals(options: argparse.Namespace) -> None:
    workload = replace(workload_for(options, options.long_run), decay=STRONG_DECAY)
    epochs = epochs_per_turn(options, workload)
    early, late = [], []
    with UfmsweepPeer(options.timer, workload) as old:
        old.train(-(-options.long_steps // workload.steps_per_epoch))
        for _ in range(options.repeats):
            with UfmsweepPeer(options.timer, workload) as new:
                early.append(new.train(epochs))
            late.append(old.train(epochs))
    steps = epochs * workload.steps_per_epoch
    first, last = (
        statistics.median(step_microseconds(turns, steps, options.clock)) for turns in (early, late)
    )
    print(
        f"{options.long_run} at decay {STRONG_DECAY}: {first:.1f} µs a step at the start, {last:.1f} after "
        f"{options.long_steps:,} steps ({last / first:.2f} times as long)"
    )


def check_scaling(options: argparse.Namespace, cores: Sequence[int]) -> None:
    if len(cores) < 2:
        print("Two trainers: skipped, as there is only one core")
        return
    workload = workload_for(options, options.scaled)
    epochs = 4 * epochs_per_turn(options, workload)  # long enough for the two starts to count as one
    ratios = []
    with UfmsweepPeer(options.timer, workload) as first, UfmsweepPeer(options.timer, workload) as second:
        os.sched_setaffinity(second.pid, {cores[1]})
        for _ in range(options.repeats):
            alone = statistics.mean(1 / peer.train(epochs).wall for peer in (first, second))
            second.start(epochs)
            together = 1 / first.train(epochs).wall + 1 / second.finish().wall
            ratios.append(together / alone)
    print(
        f"{options.scaled}, two trainers on cores {cores[0]} and {cores[1]}: "
        f"{statistics.median(ratios):.2f} times the throughput of one, by the wall clock"
    )


def check_threads(options: argparse.Namespace, cores: Sequence[int]) -> None:
    if len(cores) < options.threads:
        print(f"{options.threads} threads: skipped, as there are fewer cores")
        return
    os.sched_setaffinity(0, cores[: options.threads])  # the timers inherit it
    for name in options.threaded:
        workload = workload_for(options, name)
        with (
            UfmsweepPeer(options.timer, workload) as one,
            UfmsweepPeer(options.timer, workload, f"cpu:{options.threads}") as several,
        ):
            # Long turns, as the system may take tens of milliseconds to spread threads that have slept.
            turns = take_turns(options, workload, [one, several], length=8)
        alone, together = map(statistics.median, turns)
        errors = "the same" if one.training_error() == several.training_error() else "ANOTHER"
        print(f"{name} on {options.threads} threads: {alone / together:.2f} times as fast, to {errors} error")
    os.sched_setaffinity(0, cores[:1])


def check_stopping(options: argparse.Namespace) -> None:
    whole = workload_for(options, options.long_run)
    rows = max(SHORT_EPOCH_ROWS, whole.batch)
    workload = replace(whole, inputs=whole.inputs[:rows], targets=whole.targets[:rows])
    with (
        UfmsweepPeer(options.timer, workload) as unbroken,
        UfmsweepPeer(options.timer, replace(workload, validation_rows=VALIDATION_ROWS)) as stopping,
    ):
        alone, watched = map(statistics.median, take_turns(options, workload, [unbroken, stopping]))
    print(
        f"{options.long_run}, epochs of {rows} rows: evaluating {VALIDATION_ROWS} more and keeping "
        f"the weights after each takes {watched / alone:.2f} times as long"
    )


def print_heading(options: argparse.Namespace, core: int) -> None:
    workload = workload_for(options, options.architectures[0])
    with UfmsweepPeer(options.timer, workload) as peer:
        print(f"{peer.description} on core {core}: {options.clock} time of {options.repeats} turns")
    print(
        f"{options.dataset}, {workload.rows:,} rows, batch {workload.batch}, rate {workload.rate}, "
        f"decay {workload.decay}, {workload.optimizer}, {workload.activation}, float32"
    )


def main() -> None:
    options = parse_arguments()
    cores = sorted(os.sched_getaffinity(0))
    isolate(cores[0])
    print_heading(options, cores[0])
    if "peers" in options.parts:
        compare_with_peers(options)
    if "muon" in options.parts:
        compare_muon_with_jax(options)
    print(flush=True)
    if "denormals" in options.parts:
        check_denormals(options)
    if "bf16" in options.parts:
        compare_precisions(options)
    if "scaling" in options.parts:
        check_scaling(options, cores)
    if "threads" in options.parts:
        check_threads(options, cores)
    if "stopping" in options.parts:
        check_stopping(options)


if __name__ == "__main__":
    main()
