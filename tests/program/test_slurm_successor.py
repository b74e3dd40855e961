"""Where a job may not be requeued, it submits another."""

import pytest
from cluster import wait_for_log
from harness import assert_same_bits
from mishaps import EVERY_STEP, LONG_JOBS, unbroken, wait_for_checkpoints


@pytest.mark.parametrize(
    ("section", "site"),
    [("slurm: {requeue: false}\n", {}), ("", {"SBATCH_NO_REQUEUE": "1"})],
    ids=["user", "site"],
)
def test_a_successor_is_submitted_where_requeueing_is_forbidden(lab, mishaps, slurm, section, site):
    out = lab.folder / "out"
    lab.sweep(**LONG_JOBS, rest=section)
    job = slurm.submit(
        lab, *EVERY_STEP, "--", "-t", 240, env=mishaps.crawling() | site | {"SBATCH_TIMELIMIT": "3"}
    )
    wait_for_checkpoints(out)
    slurm.call("scancel", "--signal=USR2", job)
    wait_for_log(out, job, "submitting a successor")
    mishaps.release()
    assert slurm.outcome(job) == ("COMPLETED", 0)
    assert slurm.last_job() == job + 1
    assert slurm.outcome(job + 1) == ("COMPLETED", 0)
    assert [slurm.field(each, "TimeLimit") for each in (job, job + 1)] == ["4:00:00"] * 2
    assert_same_bits(lab.results(), unbroken(lab))
