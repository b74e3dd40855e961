"""The program without MPI, as a wheel has it, beside the one with MPI."""

import harness
import pytest
from harness import BUILD, PROGRAM, assert_same_bits
from mishaps import LONG_JOBS, leave_in_mid_flight, unbroken

WITHOUT_MPI = BUILD / "tests/program/ufmsweep-one-machine"


@pytest.fixture
def use(monkeypatch):
    return lambda program: monkeypatch.setattr(harness, "PROGRAM", program)


@pytest.mark.parametrize(
    ("first", "second", "ranks"), [(PROGRAM, WITHOUT_MPI, 0), (WITHOUT_MPI, PROGRAM, 2)], ids=["to", "from"]
)
def test_each_build_resumes_the_others_folder(lab, mishaps, use, first, second, ranks):
    lab.sweep(**LONG_JOBS)
    use(first)
    leave_in_mid_flight(lab, mishaps)
    use(second)
    assert "from a saved state" in lab.run(ranks=ranks).stderr
    assert_same_bits(lab.results(), unbroken(lab))


def test_it_refuses_to_run_in_many_copies_and_says_so_once(lab, use):
    lab.sweep()
    use(WITHOUT_MPI)
    assert lab.run(ranks=3, expect=2).stderr.count("has no MPI") == 1
    assert not (lab.folder / "out").exists()
    assert "needs MPI" in lab.call("submit", "sweep.yaml", "--dry-run", expect=2).stderr
    lab.run(ranks=1)
    assert lab.status()["done"] == 1
