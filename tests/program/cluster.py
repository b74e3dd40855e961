"""A real Slurm on loopback, from tests/slurm-sandbox."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, ENVIRONMENT, PATIENCE, ROOT, wait_until

SANDBOX = ROOT / "tests/slurm-sandbox"
TOOLS = ("slurmctld", "slurmd", "munged", "sbatch")
NODES, GPUS_A_NODE = 2, 2
CORES_A_NODE = 4  # pretended: a rank finds no more than the machine has

PRETEND_GPUS = {
    "UFMSWEEP_CUDA_PLUGIN": str(BUILD / "tests/cuda/libufmsweep-fake-cuda.so"),
    "FAKE_CUDA_GPUS": str(GPUS_A_NODE),
}
# What an enclosing allocation leaves behind, each of which is an option to srun.
LEFT_OVER = {
    "SLURM_MEM_PER_NODE": "900000",
    "SLURM_MEM_PER_CPU": "900",
    "SLURM_EXACT": "1",
    "SLURM_GPUS": "9",
}
SMALL_JOBS = {"seed": [0, 1, 2, 3], "epochs": 1, "architecture": "4x1"}  # a pretend GPU is slow


def free_ports(count):
    """The first of `count` neighbouring ports, below those that the system hands out."""
    for attempt in range(100):
        first = 20000 + (os.getpid() + attempt) % 2500 * count
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
            return first
        except OSError:
            continue
    raise AssertionError("no free ports")


class Slurm:
    def __init__(self, folder):
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}

    def call(self, *words, env=None, cwd=None):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM_", "SBATCH_"))}
        environment = inherited | ENVIRONMENT | self.env | (env or {})
        done = subprocess.run(
            list(map(str, words)), env=environment, cwd=cwd, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def submit(self, lab, *words, env, source="sweep.yaml", out="out"):
        """Returns the job's number."""
        return int(lab.call("submit", source, "-o", out, *words, env=self.env | env).stdout)

    def field(self, job, name):
        return self.call("squeue", "--noheader", "--states=all", "--jobs", job, "--Format", f"{name}:200")

    def outcome(self, job):
        """Waits until no job is left, and returns this one's state and how often it was requeued."""
        wait_until(lambda: not self.call("squeue", "--noheader"), "the queue to empty", pause=0.3)
        return self.field(job, "State"), int(self.field(job, "RestartCnt"))

    def last_job(self):
        return max(map(int, self.call("squeue", "--noheader", "--states=all", "--format", "%i").split()))


def log_of(folder, job):
    path = folder / f"slurm-{job}.log"
    text = path.read_text() if path.exists() else ""
    assert "Sanitizer" not in text and "runtime error" not in text, text
    return text


def gpus_with_trainers(log):
    """Pairs of a rank and one of its GPUs."""
    return sorted(re.findall(r"rank (\d) on .*: 1 trainer on GPU (\d)", log))


def wait_for_log(folder, job, text):
    wait_until(lambda: text in log_of(folder, job), f"'{text}' in the job's log", pause=0.1)


def is_available():
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    return os.geteuid() == 0 and all(shutil.which(tool, path=path) for tool in TOOLS)


@contextlib.contextmanager
def running_slurm():
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:  # short, as it holds sockets
        slurm = Slurm(Path(folder))
        size = {"NODES": NODES, "CPUS": CORES_A_NODE, "GPUS": GPUS_A_NODE, "PORT": free_ports(NODES + 1)}
        slurm.call(SANDBOX, "start", folder, env={f"SANDBOX_{k}": str(v) for k, v in size.items()})
        try:
            yield slurm
        finally:
            slurm.call(SANDBOX, "stop", folder)
