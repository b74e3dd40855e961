"""Under a limit on memory the program works or says so, and what is too large is refused at once."""

import os
import subprocess

import pytest
from harness import ENVIRONMENT, PATIENCE, PROGRAM


def call_within(lab, kilobytes, *words):
    if b"__asan_init" in PROGRAM.read_bytes():
        pytest.skip("AddressSanitizer reserves terabytes of address space")
    return subprocess.run(
        ["sh", "-c", f'ulimit -v {kilobytes} && exec "$@"', "sh", PROGRAM, *words],
        cwd=lab.folder,
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )


@pytest.mark.parametrize("kilobytes", [200_000, 260_000, 500_000])
def test_little_address_space_is_enough_or_named(lab, kilobytes):
    assert call_within(lab, kilobytes, "--version").returncode == 0
    run = call_within(lab, kilobytes, "run", lab.sweep(preprocessing="whiten"))
    assert run.returncode == 0 or (kilobytes < 500_000 and "out of memory" in run.stderr), run.stderr


def test_the_process_keeps_its_cores_and_has_no_idle_threads(lab):
    os.mkfifo(lab.folder / "pipe.yaml")
    process = lab.start("plan", "pipe.yaml")
    with open(lab.folder / "pipe.yaml", "w"):  # returns once the program reads it
        assert os.sched_getaffinity(process.pid) == os.sched_getaffinity(0)
        assert len(os.listdir(f"/proc/{process.pid}/task")) == 1
    lab.finish(process, 2)


@pytest.mark.parametrize("later", ["", "  - {when: {seed: 1}, set: {momentum: [0, 0.5]}}\n"])
def test_rules_that_multiply_too_far_are_refused_before_any_point_is_made(lab, later):
    rules = "rules:\n  - set: {learning_rate: {linspace: [0.1, 1, 100000]}}\n" + later
    lab.sweep(seed="{arange: [100000]}", rest=rules)
    (lab.folder / "table.csv").unlink()  # the first point would read it
    assert "its rules make more than 10,000,000 points" in lab.call("plan", "sweep.yaml", expect=2).stderr
