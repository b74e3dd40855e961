"""Every allocated core or GPU has a trainer."""

import json
import re

import pytest
from cluster import (
    CORES_A_NODE,
    GPUS_A_NODE,
    LEFT_OVER,
    NODES,
    PRETEND_GPUS,
    SMALL_JOBS,
    gpus_with_trainers,
    log_of,
)
from harness import ENVIRONMENT, PROGRAM, wait_until
from mishaps import EVERY_STEP, LONG_JOBS, wait_for_checkpoints


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_every_gpu_has_a_trainer(lab, mishaps, slurm, launcher):
    lab.sweep(**SMALL_JOBS, rest=f"slurm: {{nodes: 2, gpus-per-node: {GPUS_A_NODE}, launcher: {launcher}}}\n")
    job = slurm.submit(lab, env=mishaps.env() | PRETEND_GPUS | LEFT_OVER)
    assert slurm.outcome(job) == ("COMPLETED", 0)
    assert gpus_with_trainers(log_of(lab.folder / "out", job)) == [(r, g) for r in "12" for g in "01"]
    assert int(slurm.field(job, "NumCPUs")) >= NODES * GPUS_A_NODE, "trainers would share a core"
    assert all(device.startswith("cuda") for device in lab.results()["jobs/device"])


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_first_node_with_one_core_has_a_trainer_too(lab, mishaps, slurm, launcher):
    blocker = ("--nodelist=n1", f"--ntasks={CORES_A_NODE - 1}", "--output=/dev/null", "--wrap=sleep 600")
    other = slurm.call("sbatch", "--parsable", *blocker)
    wait_until(lambda: slurm.field(other, "State") == "RUNNING", "the other job", pause=0.3)
    lab.sweep(**LONG_JOBS, rest=f"slurm: {{ntasks: {CORES_A_NODE + 1}, launcher: {launcher}}}\n")
    slurm.submit(lab, *EVERY_STEP, "--workers", 1, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out", 2)
    assert {node_of(trainer) for trainer in mishaps.processes("trainer")} == {"n1", "n2"}


def test_setup_reaches_the_ranks_where_the_site_exports_nothing(lab, slurm):
    variables = ENVIRONMENT | {"ASAN_OPTIONS": "detect_leaks=0", "UFMSWEEP_KERNELS": "from-setup"}
    setup = [f"export {name}={value}" for name, value in variables.items()]
    lab.sweep(rest=f"slurm: {{setup: {json.dumps(setup)}}}\n")
    job = slurm.submit(lab, env={"SBATCH_EXPORT": "NONE"})
    slurm.outcome(job)
    assert "from-setup" in log_of(lab.folder / "out", job)  # as the trainers refuse it


def test_a_shell_under_pmix_runs_twice(lab, slurm):
    twice = '"$0" run "$1" -o first && "$0" run "$1" -o second'
    slurm.call("srun", "--mpi=pmix", "bash", "-c", twice, PROGRAM, lab.sweep(), cwd=lab.folder)
    assert lab.status("second")["done"] == 1


def node_of(process):
    with open(f"/proc/{process}/environ", errors="replace") as variables:
        return re.search(r"\0SLURMD_NODENAME=(\w+)", variables.read())[1]
