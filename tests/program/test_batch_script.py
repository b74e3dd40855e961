"""What `submit` writes. These tests need no Slurm."""

import os
import shutil
import subprocess

import pytest
from harness import ENVIRONMENT, ROOT
from mishaps import EVERY_STEP, LONG_JOBS


def script_for(lab, section, *words, expect=0):
    lab.sweep(rest=f"slurm: {section}\n")
    return lab.call("submit", "sweep.yaml", "--dry-run", *words, expect=expect)


def directives(script):
    return [line.removeprefix("#SBATCH ") for line in script.splitlines() if line.startswith("#SBATCH")]


def test_a_dry_run_prints_the_script_and_writes_nothing(lab):
    section = "{partition: gpu, gpus_per_node: 4, time: 04:00:00, setup: [module load cuda]}"
    options = ("--checkpoint-every", "1m", "--save-models", "--retry-failed")
    script = script_for(lab, section, *options, "--", "--time=10", "-A", "my lab").stdout
    assert directives(script)[-5:] == [
        "--partition=gpu",
        "--gpus-per-node=4",
        "--time=04:00:00",
        "--time=10",
        '-A "my lab"',
    ]
    assert "\nmodule load cuda\n" in script
    assert 'run "$folder" --device cuda --checkpoint-every 1m --save-models &' in script
    assert not (lab.folder / "results").exists()


@pytest.mark.parametrize(
    ("section", "words", "added"),
    [
        ("{nodes: 2}", (), ["--exclusive"]),
        ("{gpus-per-node: 4}", (), ["--cpus-per-gpu=2"]),
        ("{nodes: 1}", ("--gres", "gpu:2"), ["--cpus-per-gpu=2"]),
        ("{gpus: 4, cpus-per-gpu: 8}", (), ["--cpus-per-gpu=8"]),
        ("{nodes: 1}", ("-n16",), []),
    ],
)
def test_cores_are_asked_for_unless_the_user_did(lab, section, words, added):
    script = script_for(lab, section, "--", *words).stdout
    assert [line for line in directives(script) if line.startswith(("--exclusive", "--cpus"))] == added


@pytest.mark.parametrize(
    ("section", "words", "complaint"),
    [
        ("{gpus-per-task: 1}", (), "ask for gpus-per-node"),
        ('{comment: "a\\ntouch x"}', (), "one line"),
        ("{nodes: 1}", ("--", "--comment=a\ntouch x"), "line break"),
        ("{nodes: 1}", ("--", "gpu"), "expected an sbatch option"),
        ("{launcher: mpiexec}", (), "not a choice"),
        ("{p: gpu}", (), "long name"),
    ],
)
def test_mistakes_are_refused(lab, section, words, complaint):
    assert complaint in script_for(lab, section, *words, expect=2).stderr


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_the_script_passes_shellcheck(lab, launcher):
    script = script_for(lab, f"{{launcher: {launcher}}}", "-o", 'it\'s "here"').stdout
    check = subprocess.run(["shellcheck", "-"], input=script, capture_output=True, text=True)
    assert check.returncode == 0, check.stdout


def allocate(lab, *words, env=None):
    """Runs the script for `out`, with stand-ins for Slurm. Returns its status and whether it requeued."""
    stand_ins = {
        "srun": 'while [ "$2" != run ]; do shift; done; exec "$@"',
        "scontrol": 'echo "$@"',
        "squeue": "echo RUNNING",
    }
    for name, line in stand_ins.items():
        (lab.folder / lab.write(f"bin/{name}", f"#!/bin/sh\n{line}\n")).chmod(0o755)
    script = lab.call("submit", "out", "--dry-run", "--workers", 1, *words).stdout
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SLURM_")} | ENVIRONMENT
    environment |= (env or {}) | {"PATH": f"{lab.folder}/bin:{os.environ['PATH']}"}
    ended = subprocess.run(["bash", "-c", script], cwd=lab.folder, env=environment, capture_output=True)
    return ended.returncode, b"requeue" in ended.stdout


def test_an_allocation_that_leaves_only_models_to_write_asks_for_another(lab, mishaps):
    folder = ROOT / "tests/fixtures/format-1/every-setting/out"  # five jobs are done, and one has failed
    shutil.copytree(folder, lab.folder / "out", ignore=shutil.ignore_patterns("models"))
    assert allocate(lab) == (1, False)
    faults = mishaps.env(calls="rename */models/*", action="die-with-rank", first=3)
    assert allocate(lab, "--save-models", env=faults) == (0, True)
    assert lab.status()["models"] == 2
    assert allocate(lab, "--save-models") == (1, False)
    assert lab.status()["models"] == 5


def test_training_a_done_job_again_for_its_model_counts_as_saved_work(lab, mishaps):
    lab.sweep(**LONG_JOBS | {"seed": 0})
    lab.run("--no-keep-state")
    faults = mishaps.crawling(calls="sync *.checkpoint", action="die-with-rank", first=20)
    assert allocate(lab, "--save-models", *EVERY_STEP, env=faults) == (0, True)
    assert allocate(lab, "--save-models") == (0, False)
