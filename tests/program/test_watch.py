"""`status --watch`, in a log and on a terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import numpy as np
from harness import PATIENCE, PROGRAM
from mishaps import LONG_JOBS, NO_CHECKPOINTS, wait_for_training
from stand_ins import stand_in

JOB_LINE = r"  (\d+)/125 +([\d.]+) +([\d.]+) +(\S+) +([0-9a-f]{16}) +seed=(\d)"


def read_until(stream, pattern):
    text = b""
    while not (match := re.search(pattern, text.decode(errors="replace"))):
        assert select.select([stream], [], [], PATIENCE)[0], text
        more = os.read(stream.fileno(), 65536)
        assert more, text
        text += more
    return match


def start_slow_run(lab, mishaps, **env):
    words = ("run", "sweep.yaml", "-o", "out", "--workers", 1, *NO_CHECKPOINTS)
    return lab.start(*words, env=mishaps.crawling() | env)


def test_a_log_gets_the_errors_and_the_best_so_far_until_the_run_ends(lab, mishaps):
    grid = LONG_JOBS | {"validation": 0.25, "target_scale": 10, "learning_rate": 1e-4}
    lab.sweep(**grid | {"seed": 0})
    lab.run()
    first = lab.rows()[0]
    lab.sweep(**grid)
    run = start_slow_run(lab, mishaps, FAULT_HOST="node7")
    wait_for_training(lab, 1)
    watcher = lab.start("status", "out", "--watch")
    seen = read_until(watcher.stdout, JOB_LINE)
    mishaps.release()
    lab.finish(run)
    end = lab.finish(watcher).stdout

    assert "2 jobs: 1 done, 1 pending" in seen.string and " on node7," in seen.string
    assert f"validation error {first['validation_mse'] / 100:.4g}, with 1 of 2 repeats" in seen.string
    results = lab.results()
    assert (seen[5], seen[6]) == (results["jobs/id"][1], "1")
    point = np.nanargmin(abs(results["curves/train_mse"][1] / 100 - float(seen[2])))
    assert seen[2] == f"{results['curves/train_mse'][1, point] / 100:.4g}"
    assert seen[3] == f"{results['curves/validation_mse'][1, point] / 100:.4g}"
    assert results["curves/epoch"][1, point] <= int(seen[1])
    assert "2 jobs: 2 done" in end and "Ranked by relative validation error" in " ".join(end.split())
    assert "\033" not in seen.string + end


def test_a_terminal_is_redrawn_and_left_as_it_was_by_ctrl_c(lab, mishaps):
    lab.sweep(**LONG_JOBS, validation=0.25)
    start_slow_run(lab, mishaps)
    wait_for_training(lab, 1)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 5, 60, 0, 0))
    watcher = subprocess.Popen(
        [PROGRAM, "status", lab.folder / "out", "--watch"],
        stdout=terminal,
        env=os.environ | {"TERM": "xterm"},
        start_new_session=True,
    )
    lab.started.append(watcher)
    with open(screen, "rb", 0) as shown, open(terminal, "wb"):
        frames = read_until(shown, r"(?s)(.*?)\033\[4A(.*?\033\[\?7h)")
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(PATIENCE) == -signal.SIGINT
    for frame in frames.groups():
        assert frame.count("\n") == 4 and frame.endswith("\033[?7h")
        assert "sweep: 2 jobs" in frame
    assert lab.status()["run"]


def test_a_run_that_dies_ends_the_watch(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    run = start_slow_run(lab, mishaps)
    wait_for_training(lab, 1)
    watcher = lab.start("status", "out", "--watch")
    read_until(watcher.stdout, "Running as")
    run.kill()
    end = lab.finish(watcher, 75)
    assert "Not running" in end.stdout and "no run is left to watch, with 2 jobs pending" in end.stderr


def test_it_waits_for_a_submitted_job(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    queue = f"echo /another/job.sbatch; echo '{lab.folder}/out/job.sbatch'"
    slurm = stand_in(lab, sbatch="echo 70", squeue=queue)
    lab.call("submit", "sweep.yaml", "-o", "out", env=slurm)
    watcher = lab.start(
        "status", "out", "--watch", env=slurm
    )  # the job stays listed after its sweep is complete
    read_until(watcher.stdout, "Waiting for its Slurm job")
    start_slow_run(lab, mishaps)
    read_until(watcher.stdout, "Running as")
    mishaps.release()
    assert "2 jobs: 2 done" in lab.finish(watcher).stdout


def test_it_prints_no_json(lab):
    assert "--watch prints text" in lab.call("status", "out", "--watch", "--json", expect=2).stderr
