"""Trainers fit what their rank may use, or a warning says how to give it more."""

import os
import subprocess

import pytest
from harness import ENVIRONMENT, PATIENCE, PROGRAM

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def run_under(lab, wrapper, *words):
    command = [*wrapper, PROGRAM, "run", lab.sweep(seed=[0, 1]), "-o", "out", *words]
    env = os.environ | ENVIRONMENT | {"ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(command, cwd=lab.folder, env=env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stderr


def pretend_cgroup(lab, name, value):
    """A wrapper under which a scratch folder stands for the cgroups, in a mount namespace of its own."""
    lab.write(f"cgroup/{name}", value)
    wrapper = ["unshare", "-rm", "sh", "-c", 'mount --bind cgroup /sys/fs/cgroup && exec "$@"', "sh"]
    probe = [*wrapper, "grep", "-q", "^0::", "/proc/self/cgroup"]
    if subprocess.run(probe, cwd=lab.folder, capture_output=True).returncode:
        pytest.skip("needs mount namespaces and cgroups of version 2")
    return wrapper


def test_trainers_that_share_a_bound_ranks_core_are_warned_of(lab):
    launcher = ["mpirun", "--oversubscribe", "-n", "2", "--bind-to"]
    errors = run_under(lab, [*launcher, "hwthread:overload-allowed"], "--workers", "2")
    assert errors.count("may use 1 core") == 1 and "--bind-to none" in errors
    assert "warning" not in run_under(lab, [*launcher, "none"], "--workers", "2")


def test_a_cpu_quota_sets_the_number_of_trainers(lab):
    errors = run_under(lab, pretend_cgroup(lab, "cpu.max", "100000 100000\n"))
    assert ": 1 trainer on the CPU" in errors and "warning" not in errors


def test_a_memory_limit_that_the_trainers_may_pass_is_warned_of(lab):
    wrapper = pretend_cgroup(lab, "memory.max", "50000000\n")
    errors = run_under(lab, wrapper, "--workers", "2")
    assert "warning: 2 trainers on" in errors and "--mem" in errors
    assert "warning" not in run_under(lab, wrapper, "--workers", "1")
