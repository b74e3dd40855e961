"""One wide MLP on several cores: when asked, and when cores fall idle."""

import os
import signal
from pathlib import Path

import pytest
from harness import assert_same_bits, wait_until


def test_the_number_of_threads_changes_no_bit(lab):
    lab.sweep(architecture="130x2", epochs=2, activation="[relu, gelu]", clip_norm="[0, 0.5]")
    lab.run("--threads", 1, out="one")
    lab.run("--threads", 3, out="three")
    assert_same_bits(lab.results("three"), lab.results("one"))


def trainers_threads(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [len(os.listdir(f"/proc/{child}/task")) for child in children]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is no second core to lend")
def test_an_idle_core_joins_the_last_wide_job(lab):
    rule = "rules:\n  - {when: {architecture: 512x2}, set: {epochs: 1000000}}\n"
    lab.sweep(architecture="[8x2, 512x2]", rest=rule)
    process = lab.start("run", "sweep.yaml", "-o", "out", "--workers", 2)
    wait_until(lambda: sorted(trainers_threads(process)) == [1, 2], "a second thread")
    process.send_signal(signal.SIGTERM)
    lab.finish(process, 75)
    assert lab.status()["steps_saved"] > 0
