"""A rank that dies or falls silent ends the run, which can then be resumed."""

import re
import signal

import pytest
from harness import assert_same_bits
from mishaps import (
    EVERY_STEP,
    LONG_JOBS,
    send,
    unbroken,
    wait_for_checkpoints,
)


@pytest.mark.parametrize(
    ("rank", "number", "complaint"),
    [
        (2, signal.SIGSTOP, "rank 2 on"),
        (0, signal.SIGSTOP, "the coordinator has been silent"),
        (1, signal.SIGKILL, r"rank 1 with PID .* signal 9"),
    ],
)
def test_a_silent_or_dead_rank_ends_the_run(lab, mishaps, rank, number, complaint):
    lab.sweep(**LONG_JOBS)
    options = ("--workers", 1, "--silence-limit", "10s", *EVERY_STEP)
    run = lab.start("run", "sweep.yaml", "-o", "out", *options, ranks=3, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out", 2)
    send(mishaps.rank(rank), number)
    ended = lab.finish(run, 75 if number == signal.SIGSTOP else 128 + number)
    assert re.search(complaint, ended.stderr), ended.stderr
    assert lab.status()["pending"] == 2
    mishaps.assert_no_process_is_left()
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))
