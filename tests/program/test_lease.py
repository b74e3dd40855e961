"""What frees a folder that a run holds, and what does not."""

import shutil

from harness import assert_same_bits
from mishaps import EVERY_STEP, LONG_JOBS, leave_in_mid_flight, unbroken, wait_for_checkpoints
from stand_ins import stand_in

JOB = {"SLURM_JOB_ID": "70", "SLURM_CLUSTER_NAME": "here"}
DENIED = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


def config(cluster="here", private="none"):
    return f"printf 'Configuration data\\nClusterName   = {cluster}\\nPrivateData   = {private}\\n'"


def test_only_evidence_that_a_job_ended_frees_its_lease(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    elsewhere = JOB | {"FAULT_HOST": "node7"} | stand_in(lab, squeue="echo 70 UNLIMITED")
    leave_in_mid_flight(lab, mishaps, env=elsewhere)
    profile = {"SQUEUE_PARTITION": "other", "SQUEUE_USERS": "nobody", "SLURM_CLUSTERS": "there"}
    for squeue, scontrol, held in [
        ("echo 70 RUNNING", config(), True),
        ("echo 70 SIGNALING", config(), True),
        ("true", config(), True),
        ("echo 'Socket timed out' >&2; exit 1", config(), True),
        ("echo 'Maintenance on Monday'; echo 70 RUNNING", config(), True),
        ("echo 701 COMPLETED; echo 70 RUNNING", config(), True),  # an array's last task, and a sibling
        (DENIED, config(private="accounts,jobs"), True),
        (DENIED, "exit 1", True),
        ("echo 70 COMPLETED", config(cluster="there"), True),
        (DENIED, config(), False),
        ("echo 70 NODE_FAIL", config(private="jobs"), False),
        ("echo 70 EXPEDITING", config(), False),
        ("echo 701 RUNNING; echo 70 PENDING", config(), False),
        ("env | grep -q '^SQUEUE_\\|^SLURM_CLUSTERS' || echo 70 TIMEOUT", config(), False),
    ]:
        env = profile | stand_in(lab, squeue=squeue, scontrol=scontrol)
        assert bool(lab.json("status", "out", "--json", env=env)["run"]) == held, (squeue, scontrol)


def test_an_array_task_keeps_to_its_own_time_limit(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    slurm = JOB | stand_in(lab, squeue="echo 71 4:00:00; echo 70 0:02")
    assert "the time limit is near" in lab.run(env=mishaps.crawling() | slurm, expect=75).stderr


def test_a_copy_of_a_running_folder_runs_and_another_name_for_it_does_not(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    holder = lab.start("run", "sweep.yaml", "-o", "out", *EVERY_STEP, "--workers", 1, env=mishaps.crawling())
    out = lab.folder / "out"
    wait_for_checkpoints(out)
    shutil.copytree(out, lab.folder / "copy", ignore=shutil.ignore_patterns("*.checkpoint*", "next"))
    (lab.folder / "alias").symlink_to("out")
    assert "held by another run" in lab.run(out="alias", expect=2).stderr
    lab.run(out="copy")
    mishaps.release()
    lab.finish(holder)
    assert_same_bits(lab.results("copy"), unbroken(lab))
