"""The batch scripts in slurm/ work by themselves."""

from cluster import GPUS_A_NODE, LEFT_OVER, PRETEND_GPUS, SMALL_JOBS, gpus_with_trainers, log_of, wait_for_log
from harness import PROGRAM, ROOT, assert_same_bits
from mishaps import EVERY_STEP, LONG_JOBS, unbroken, wait_for_checkpoints


def sbatch(slurm, lab, script, *options, env):
    words = (f"--output={lab.folder}/slurm-%j.log", *options, ROOT / "slurm" / script, "sweep.yaml", "out")
    return slurm.call(
        "sbatch", "--parsable", *words, *EVERY_STEP, env=env | {"UFMSWEEP": str(PROGRAM)}, cwd=lab.folder
    )


def test_the_cpu_script_runs_and_requeues(lab, mishaps, slurm):
    lab.sweep(**LONG_JOBS)
    job = sbatch(slurm, lab, "cpu.sbatch", env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out", 2)
    slurm.call("scancel", "--signal=USR1", job)
    wait_for_log(lab.folder, job, "stopped early")
    mishaps.release()
    assert slurm.outcome(job) == ("COMPLETED", 1)
    assert_same_bits(lab.results(), unbroken(lab))


def test_the_gpu_script_runs(lab, mishaps, slurm):
    lab.sweep(**SMALL_JOBS)
    job = sbatch(
        slurm,
        lab,
        "gpu.sbatch",
        f"--gpus-per-node={GPUS_A_NODE}",
        env=mishaps.env() | PRETEND_GPUS | LEFT_OVER,
    )
    assert slurm.outcome(job) == ("COMPLETED", 0)
    assert gpus_with_trainers(log_of(lab.folder, job)) == [(r, g) for r in "12" for g in "01"]
    assert lab.status()["done"] == 4
