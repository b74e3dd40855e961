"""Rounds of kills and storage faults, seeded by their numbers. UFMSWEEP_FAULT_ROUNDS says how many."""

import os
import random
import shutil
import signal
import time
from itertools import pairwise

import pytest
from harness import Lab, assert_same_bits, wait_until
from mishaps import (
    FOREVER,
    Mishaps,
    assert_nothing_was_repeated,
    events,
    saved_steps,
    send,
    unbroken,
)

ROUNDS = int(os.environ.get("UFMSWEEP_FAULT_ROUNDS", 6))
GRIDS = [
    {"seed": [0, 1, 2, 3], "epochs": 10, "momentum": 0.9},
    {
        "optimizer": "adamw",
        "activation": "silu",
        "schedule": "cosine",
        "warmup": 4,
        "clip_norm": 1,
        "learning_rate": "{loguniform: [0.03, 0.5]}",
        "folds": 2,
        "stop": "validation",
        "patience": 3,
        "epochs": 16,
        "rest": "search: {samples: 4, halving: 2}",
    },
]
CHECKPOINTS = ("--checkpoint-every", "30s")  # on a crawling trainer's clock
FAULTY_RUNS, TRIES = 3, 5
PEER_LOST = 14  # MPI_ERR_UNKNOWN: Open MPI 5's exit status when a rank is first to notice that another died
CALLS_IN_A_RUN = 130  # about


def longest_gap(folder):
    return max(b - a for steps in saved_steps(folder).values() for a, b in pairwise([0, *steps]))


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    """For each grid, the results of an unbroken run, and the steps in its checkpoint interval."""
    found = []
    for grid in GRIDS:
        lab = Lab(tmp_path_factory.mktemp("reference"))
        lab.sweep(**grid)
        results = unbroken(lab, *CHECKPOINTS, env=Mishaps(lab).env(crawl=0))
        found.append((results, longest_gap(lab.folder / "reference")))
    return found


def kill_at_a_random_moment(run, mishaps, chance):
    """Whether there was a process to kill."""
    command, calls = chance.choice(["run", "trainer"]), chance.randrange(CALLS_IN_A_RUN // 2)
    delay, which = chance.uniform(0, 0.01), chance.random()
    wait_until(lambda: len(mishaps.calls()) > calls or run.poll() is not None, "the moment", pause=0.002)
    time.sleep(delay)
    victims = sorted(mishaps.processes(command) or mishaps.processes("run"))
    if victims:
        send(victims[int(which * len(victims))], signal.SIGKILL)
    return bool(victims)


def faulty_run(lab, mishaps, chance, ranks):
    """Whether the fault struck: a run with little left to do can end before its moment."""
    action = chance.choice(["kill", "kill", "die", "die-with-rank", "fail", "fail"])
    first = FOREVER if action == "kill" else chance.randrange(1, CALLS_IN_A_RUN // 2)
    last = chance.choice([first, FOREVER]) if action == "fail" else first
    faults = mishaps.env(crawl=50, calls="* */out/*", action=action, first=first, last=last)
    options = (*CHECKPOINTS, "--workers", chance.choice([1, 2]), "--silence-limit", "20s")
    run = lab.start("run", "sweep.yaml", "-o", "out", *options, ranks=ranks, env=faults)
    sent = action == "kill" and kill_at_a_random_moment(run, mishaps, chance)
    ended = lab.finish(run, None)
    killed = (-signal.SIGKILL, 128 + signal.SIGKILL, *([PEER_LOST] if ranks else []))
    assert ended.returncode in (0, 1, 75, *killed), ended.stderr
    mishaps.assert_no_process_is_left()
    if sent:
        return ended.returncode != 0 or "ended by signal 9" in ended.stderr
    return len(mishaps.calls()) >= first


def faulty_runs(lab, mishaps, chance, first_ranks):
    """Returns how many were struck."""
    struck = 0
    for attempt in range(FAULTY_RUNS):
        recorded = events(lab.folder / "out")
        struck += faulty_run(lab, mishaps, chance, ranks=0 if attempt else first_ranks)
        assert events(lab.folder / "out")[: len(recorded)] == recorded
    return struck


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_round(lab, mishaps, references, seed):
    out, chance = lab.folder / "out", random.Random(seed)
    results, interval = references[seed % len(GRIDS)]
    lab.sweep(**GRIDS[seed % len(GRIDS)])
    for _ in range(TRIES):
        if faulty_runs(lab, mishaps, chance, first_ranks=3 if seed % 5 == 0 else 0):
            break
        shutil.rmtree(out)
    else:
        pytest.fail("no fault struck, so the round has tested nothing")
    lab.run(*CHECKPOINTS, env=mishaps.env(crawl=0))

    assert_same_bits(lab.results(), results)
    # No job went back behind a checkpoint, and none went further than one interval without the next.
    assert_nothing_was_repeated(out)
    assert longest_gap(out) <= interval + 3  # a trainer's first slice is up to an epoch
