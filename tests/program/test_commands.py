"""The command line: usage, plan, doctor, and what a run shows."""

import os
import pty
import re
import select
import signal
import subprocess

import numpy as np
import pytest
from harness import ENVIRONMENT, PATIENCE, PROGRAM, ROOT
from report_harness import read_csv


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ([], "usage"),
        (["rnu"], "'rnu'"),
        (["run"], "argument is missing"),
        (["run", "nowhere.yaml"], "nowhere.yaml"),
        (["run", "sweep.yaml", "extra"], "unexpected argument 'extra'"),
        (["run", "sweep.yaml", "--workers", "0"], "--workers"),
        (["run", "sweep.yaml", "--time-limit", "5"], "90s, 15m"),
        (["run", "sweep.yaml", "--device"], "needs a value"),
        (["run", "sweep.yaml", "--device=gpu"], "not a choice"),
        (["run", "sweep.yaml", "-o", "table.csv"], "is a file"),
        (["run", "table.csv"], "not a sweep file"),
        (["status", "."], "not an output folder"),
        (["export", "nowhere.h5"], "nowhere.h5"),
    ],
)
def test_bad_usage_exits_with_2(lab, words, phrase):
    lab.sweep()
    result = lab.call(*words, expect=2)
    assert phrase in result.stderr and result.stdout == ""


def test_every_command_has_help(lab):
    commands = re.findall(r"^  (\w+) ", lab.call("--help").stdout, re.MULTILINE)
    assert {"run", "plan", "submit", "status", "export", "doctor"} <= set(commands)
    for command in commands:
        assert lab.call(command, "--help").stdout.startswith(f"usage: ufmsweep {command}")


def test_doctor_names_the_libraries_and_tests_the_cpu(lab):
    output = lab.call("doctor").stdout
    assert re.search(
        r"MPI .*\nHDF5 .*parallel\nBLAS .*OpenBLAS.*\nCPU .*kernels: (plain\n|avx.*\n"
        r"( +avx\d+: blocks of \d+ x \d+ weights; zeros are skipped below a density of \d+%.*\n)+)"
        r" +self-test passed\nGPU +none",
        output,
    )


def test_plan_counts_and_estimates_and_records_nothing(lab):
    lab.sweep(task="[multi, single]", seed=[0, 1])
    plan = lab.json("plan", "sweep.yaml", "--json")
    assert (plan["jobs"], plan["done"], plan["todo"]) == (8, 0, 8) and plan["estimate"]["seconds"] > 0
    text = lab.call("plan", "sweep.yaml").stdout
    assert re.search(r"task +multi, single", text) and "short measurement" in text
    assert sorted(path.name for path in lab.folder.iterdir()) == ["sweep.yaml", "table.csv"]


def test_plan_warns_of_unscaled_inputs_and_sorted_rows(lab):
    lab.sweep()
    assert lab.call("plan", "sweep.yaml").stderr == ""
    lab.write_table("table.csv", lab.x * [1, 500, 1, 1], lab.y[np.argsort(lab.y[:, 0])])
    words = ["plan", "sweep.yaml", "--set", "datasets.table.test_rows=40"]
    warnings = lab.call(*words).stderr
    assert "'x1'" in warnings and "input_scaling: standardize" in warnings and "shuffle_rows" in warnings
    assert (
        lab.call(
            *words, "--set", "input_scaling=standardize", "--set", "datasets.table.shuffle_rows=0"
        ).stderr
        == ""
    )


def test_plan_warns_of_large_targets_unless_they_are_preprocessed(lab):
    lab.sweep(target_scale=25)
    assert "may diverge" in lab.call("plan", "sweep.yaml").stderr
    assert lab.call("plan", "sweep.yaml", "--set", "preprocessing=whiten").stderr == ""


def test_a_plain_run_uses_every_core(lab):
    lab.sweep()
    assert re.search(rf"rank 0 on .*: {len(os.sched_getaffinity(0))} trainers? on the CPU", lab.run().stderr)


def read_until(descriptor, pattern):
    text = ""
    while not re.search(pattern, text):
        assert select.select([descriptor], [], [], PATIENCE)[0], text
        chunk = os.read(descriptor, 4096)
        assert chunk, text
        text += chunk.decode()
    return text


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_one_live_line_on_a_terminal_and_plain_lines_in_a_log(lab, terminal):
    lab.sweep(epochs=1e9)
    ours, theirs = pty.openpty() if terminal else os.pipe()
    environment = os.environ | ENVIRONMENT | {"TERM": "xterm"}
    process = subprocess.Popen(
        [PROGRAM, "run", "sweep.yaml"], cwd=lab.folder, env=environment, stderr=theirs, start_new_session=True
    )
    lab.started.append(process)
    os.close(theirs)
    text = read_until(ours, r"0/1 job, 1 training, [\d,]+ steps/s, .* left")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 75
    os.close(ours)
    assert ("\x1b[K" in text) == terminal


# CARLA is not bundled, so test_images.py plans its sweep on synthetic data.
BUNDLED = [path for path in sorted((ROOT / "sweeps").glob("*.yaml")) if path.name != "paper-carla.yaml"]


@pytest.mark.parametrize("sweep", BUNDLED, ids=lambda path: path.name)
def test_the_bundled_sweeps_are_sound(lab, sweep):
    result = lab.call("plan", sweep, "--set", "architecture=4x1")
    assert "to do" in result.stdout and "warning" not in result.stderr


def test_the_quickstart_recommends_and_tests_both_sides_of_mean_variance_1(lab):
    lab.run("--set", "epochs=1", source=ROOT / "sweeps/quickstart.yaml")
    lab.call("report", "out")
    cells = read_csv(lab.folder / "out/report/verdicts.csv")
    sides = {(cell["hypothesis"], float(cell["mean_variance"]) > 1) for cell in cells}
    assert sides == {(hypothesis, above) for hypothesis in "12" for above in (False, True)}
    assert [answer["ranked_by"] for answer in lab.json("best", "out", "--json")] == ["validation_mse"] * 2


def test_help_takes_a_command(lab):
    assert lab.call("help", "export").stdout == lab.call("export", "--help").stdout


def test_a_file_in_place_of_an_output_folder_is_called_a_file(lab):
    assert "table.csv is a file; give an output folder" in lab.call("status", "table.csv", expect=2).stderr
    assert "table.csv is a file" in lab.call("plan", lab.sweep(), "-o", "table.csv", expect=2).stderr
