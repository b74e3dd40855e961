"""When a job asks for another allocation, and when it must not."""

import signal

from cluster import log_of
from harness import assert_same_bits, wait_until
from mishaps import EVERY_STEP, FOREVER, LONG_JOBS, send, unbroken, wait_for_checkpoints


def test_a_cancelled_job_stays_cancelled(lab, mishaps, slurm):
    lab.sweep(**LONG_JOBS)
    job = slurm.submit(lab, *EVERY_STEP, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out")
    slurm.call("scancel", job)
    assert slurm.outcome(job) == ("CANCELLED", 0)
    assert slurm.last_job() == job
    mishaps.assert_no_process_is_left()
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))


def test_an_allocation_that_saved_nothing_is_the_last(lab, mishaps, slurm):
    lab.sweep()
    job = slurm.submit(lab, env=mishaps.env(calls="write */states/*", first=1, last=FOREVER))
    assert slurm.outcome(job) == ("FAILED", 0)
    assert slurm.last_job() == job
    assert "saved no work" in log_of(lab.folder / "out", job)


def test_a_sweep_that_ends_with_a_failed_job_is_not_requeued(lab, mishaps, slurm):
    lab.sweep(seed=[0, 1])
    culprit = unbroken(lab)["jobs/id"][0]
    faults = mishaps.env(calls=f"rename */models/{culprit}*", action="die", first=1, last=FOREVER)
    job = slurm.submit(lab, "--save-models", env=faults)
    assert slurm.outcome(job) == ("FAILED", 0)
    assert list(lab.results()["jobs/status"]) == ["failed", "done"]


def test_a_job_whose_folder_is_held_gives_way(lab, mishaps, slurm):
    lab.sweep(**LONG_JOBS)
    job = slurm.submit(lab, "--", "--hold", env=mishaps.env())
    lab.start("run", "out", *EVERY_STEP, "--workers", 1, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out")
    slurm.call("scontrol", "release", job)
    assert slurm.outcome(job) == ("FAILED", 0)
    assert "held by another run" in log_of(lab.folder / "out", job)


def test_a_holder_on_another_node_blocks_its_folder_only_while_its_job_runs(lab, mishaps, slurm):
    lab.sweep(**LONG_JOBS)
    job = slurm.submit(lab, *EVERY_STEP, env=mishaps.crawling() | {"FAULT_HOST": "node7"})
    wait_for_checkpoints(lab.folder / "out")
    assert (
        f"on node7 (Slurm job {job})"
        in lab.run(env=slurm.env | {"SQUEUE_PARTITION": "other"}, expect=2).stderr
    )

    holder = (lab.folder / "out/lease/1/holder").read_bytes()
    slurm.call("scancel", job)
    slurm.outcome(job)
    (lab.folder / "out/lease/1").mkdir(parents=True, exist_ok=True)
    (lab.folder / "out/lease/1/holder").write_bytes(holder)  # as if its node had lost power
    lab.run(env=slurm.env)
    assert lab.status()["done"] == 2


def test_a_job_that_loses_a_rank_is_requeued(lab, mishaps, slurm):
    lab.sweep(**LONG_JOBS, rest="slurm: {nodes: 2}\n")
    job = slurm.submit(lab, *EVERY_STEP, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out", 2)
    send(mishaps.rank(2), signal.SIGKILL)
    wait_until(lambda: not mishaps.processes("trainer"), "the step to end")
    mishaps.release()
    assert slurm.outcome(job) == ("COMPLETED", 1)
    assert_same_bits(lab.results(), unbroken(lab))


def test_sbatch_has_its_say_on_an_impossible_request(lab, slurm):
    lab.sweep(rest="slurm: {partition: nowhere}\n")
    errors = lab.call("submit", "sweep.yaml", env=slurm.env, expect=1).stderr
    assert "nowhere" in errors and "is written, but not submitted" in errors
