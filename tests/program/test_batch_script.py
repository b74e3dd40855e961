"""What `submit` writes. These tests need no Slurm."""

import os
import shutil
import subprocess

import pytest
from harness import ENVIRONMENT, PROGRAM, ROOT
from mishaps import EVERY_STEP, LONG_JOBS
from stand_ins import stand_in


def script_for(lab, section, *words, **options):
    lab.sweep(rest=f"slurm: {section}\n")
    return lab.call("submit", "sweep.yaml", "--dry-run", *words, **options)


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
        '-A"my lab"',
    ]
    assert "\nmodule load cuda\n" in script
    assert 'run "$folder" --device cuda --checkpoint-every 1m --save-models &' in script
    assert not (lab.folder / "results").exists()


WHOLE_NODES, BESIDE_GPUS = ["--exclusive"], ["--cpus-per-gpu=2"]


@pytest.mark.parametrize(
    ("request_", "added", "gpus"),
    [
        ("", WHOLE_NODES, False),
        ("--gres=lscratch:10", WHOLE_NODES, False),
        ("--gres=gpumem:10,gpu:0", WHOLE_NODES, False),
        ("--gpus=2 --gpus=0", WHOLE_NODES, False),
        ("--ntasks-per-core=1 -pnormal -J -G", WHOLE_NODES, False),
        ("--gpus-per-node=4", BESIDE_GPUS, True),
        ("--gpus-per-n a100:4", BESIDE_GPUS, True),
        ("-HG10", BESIDE_GPUS, True),
        ("--gres gpu", BESIDE_GPUS, True),
        ("--gres=lscratch:10,gpu:a100:4", BESIDE_GPUS, True),
        ("--gres=gres/gpu:4", BESIDE_GPUS, True),
        ("--gres=gres:gpu:4", BESIDE_GPUS, True),
        ("--gpus=2 --exclusive=user", BESIDE_GPUS, True),
        ("--gpus=2 --oversubscribe", BESIDE_GPUS, True),
        ("SBATCH_GRES=gpu:1", BESIDE_GPUS, True),
        ("SBATCH_GRES=gpu:1 --gres=none", WHOLE_NODES, False),
        ("SBATCH_CPUS_PER_GPU=8 --gpus=4", [], True),
        ("--gpus=4 --cpus-per-gpu=8", [], True),
        ("--gpus=4 --exclusive", [], True),
        ("--gpus-per-node=2 --mincpus=8", [], True),
        ("--tres-per-task=cpu=8", [], False),
        ("--exclusive=user -c 8", [], False),
        ("--gres=shard:1", [], False),
        ("-n16", [], False),
    ],
)
def test_cores_are_asked_for_unless_the_user_did(lab, request_, added, gpus):
    env = dict(word.split("=") for word in request_.split() if word.startswith("SBATCH_"))
    words = [word for word in request_.split() if not word.startswith("SBATCH_")]
    script = script_for(lab, "{nodes: 2}", "--", *words, env=env).stdout
    lines = directives(script)
    assert lines[lines.index("--requeue") + 1 : lines.index("--nodes=2")] == added
    assert ("--device cuda" in script) == gpus


def test_an_expedited_requeue_overrides_the_sweeps_refusal_of_any(lab):
    assert "may_requeue=false" in script_for(lab, "{requeue: false}").stdout
    script = script_for(lab, "{requeue: false}", "--", "--requeue=expedite").stdout
    assert directives(script)[-1] == "--requeue=expedite" and "may_requeue=true" in script


def test_a_refusal_names_the_variable_that_is_to_blame(lab):
    refusal = script_for(lab, "{nodes: 1}", env={"SBATCH_GPUS_PER_TASK": "1"}, expect=2)
    assert "SBATCH_GPUS_PER_TASK would leave GPUs idle" in refusal.stderr


@pytest.mark.parametrize("answer", ["4711", "4711;cluster", "Submitted batch job 4711"])
def test_a_sites_messages_are_not_the_jobs_number(lab, answer):
    env = stand_in(
        lab, sbatch=f"echo '--> Verifying'; echo '2 projects'; echo '{answer}'; echo '9 hours left'"
    )
    submitted = lab.call("submit", lab.sweep(), env=env)
    assert submitted.stdout == "4711\n"
    assert "--> Verifying\n2 projects\n9 hours left\n" in submitted.stderr


def test_no_number_is_printed_where_sbatch_names_no_job(lab):
    submitted = lab.call("submit", lab.sweep(), env=stand_in(lab, sbatch="echo Welcome"))
    assert submitted.stdout == "" and "named no job" in submitted.stderr


@pytest.mark.parametrize(
    ("section", "words", "complaint"),
    [
        ("{gpus-per-task: 1}", (), "ask for gpus-per-node"),
        ("{tres-per-task: 'cpu=2,gres/gpu=1'}", (), "tres-per-task would leave GPUs idle"),
        ("{exclusive: user}", (), "with exclusive=user, Slurm gives the job one core"),
        ("{nodes: 1}", ("--", "-s"), "with oversubscribe, Slurm gives the job one core"),
        ("{nodes: 1}", ("--", "-p", "gpu", "other.sh"), "expected an sbatch option, not 'other.sh'"),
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
    script = script_for(
        lab, f"{{launcher: {launcher}}}", "-o", 'it\'s "here"', "--", "--gres=a:1,b:2", "-J", "a b"
    ).stdout
    check = subprocess.run(["shellcheck", "-"], input=script, capture_output=True, text=True)
    assert check.returncode == 0, check.stdout


def run_script(lab, *words, env, srun='while [ "$2" != run ]; do shift; done; exec "$@"'):
    """Runs a batch script as job 70, with stand-ins for Slurm."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SLURM_")} | ENVIRONMENT
    environment |= {"SLURM_JOB_ID": "70", "UFMSWEEP": str(PROGRAM)} | env
    environment |= stand_in(lab, srun=srun, scontrol='echo "$@"', squeue="echo 70 UNLIMITED")
    return subprocess.run(["bash", *words], cwd=lab.folder, env=environment, capture_output=True, text=True)


def allocate(lab, *words, env=None):
    """Runs the script for `out`. Returns its status and whether it requeued."""
    script = lab.call("submit", "out", "--dry-run", "--workers", 1, *words).stdout
    ended = run_script(lab, "-c", script, env=env or {})
    return ended.returncode, "requeue" in ended.stdout


def test_the_shipped_scripts_clean_their_environment_as_submit_does(lab):
    script = script_for(lab, "{nodes: 1}").stdout
    cleaning = script[script.index("# Slurm's commands take") : script.index("nodes=$SLURM")]
    assert "SLURM_EXPORT_ENV=ALL" in cleaning
    assert [cleaning in path.read_text() for path in (ROOT / "slurm").glob("*.sbatch")] == [True, True]


@pytest.mark.parametrize(("array", "requeued"), [("70", "70_3"), ("68", "70")], ids=["last task", "other"])
def test_an_array_task_requeues_only_itself(lab, array, requeued):
    task = {"SLURM_ARRAY_JOB_ID": array, "SLURM_ARRAY_TASK_ID": "3"}
    srun = 'while [ "$2" != run ]; do shift; done; "$@" >&2; exit 75'
    ended = run_script(
        lab, ROOT / "slurm/cpu.sbatch", lab.sweep(), "out", "--save-models", env=task, srun=srun
    )
    assert ended.stdout == f"requeue {requeued}\n"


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
