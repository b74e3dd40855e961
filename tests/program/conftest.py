import os

import cluster
import pytest
from harness import BUILD, Lab
from mishaps import Mishaps

ALL_SKIPPED = 77  # the exit status that CTest reports as a skip


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.end_processes()


@pytest.fixture
def on_path(monkeypatch):
    """Lets the Python package find the program."""
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def mishaps(lab):
    mishaps = Mishaps(lab)
    yield mishaps
    mishaps.end_processes()


@pytest.fixture(scope="module")
def sandbox():
    if not cluster.is_available():
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with cluster.running_slurm() as slurm:
        yield slurm


@pytest.fixture
def slurm(sandbox):
    yield sandbox
    sandbox.call("scancel", "--partition=debug")


def pytest_sessionfinish(session, exitstatus):
    counts = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and counts.get("skipped") and not counts.get("passed"):
        session.exitstatus = ALL_SKIPPED
