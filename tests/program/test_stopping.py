"""Clean stops: on a time limit, and on a signal to any rank."""

import os
import random
import select
import signal
import time

import numpy as np
import pytest
from driving_lab import image_sweep
from harness import assert_same_bits, wait_until
from mishaps import (
    EVERY_STEP,
    LONG_JOBS,
    NO_CHECKPOINTS,
    assert_nothing_was_repeated,
    saved_steps,
    send,
    unbroken,
    wait_for_checkpoints,
    wait_for_training,
)

RUN = ("run", "sweep.yaml", "-o", "out")
STOP_SIGNALS = [signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM, signal.SIGINT]


def assert_stopped_cleanly(lab, mishaps, run):
    errors = lab.finish(run, 75).stderr
    assert "stopped early" in errors and "a trainer" not in errors, errors
    assert set(lab.results()["jobs/status"]) == {"pending"}
    mishaps.assert_no_process_is_left()
    return errors


def test_ctrl_c_saves_the_work_and_status_shows_the_run_until_then(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    run = lab.start(*RUN, "--workers", 2, *NO_CHECKPOINTS, env=mishaps.crawling())
    status = wait_for_training(lab, 2)
    assert (status["pending"], status["steps_saved"]) == (2, 0)
    assert (status["run"]["process"], status["run"]["workers"]) == (run.pid, 2)
    assert status["run"]["seconds_left"] > 0
    text = lab.call("status", "out").stdout
    assert "2 of 2 workers busy" in text and "steps/s" in text and " left" in text

    os.killpg(run.pid, signal.SIGINT)  # a terminal signals the trainers too
    assert_stopped_cleanly(lab, mishaps, run)
    assert lab.status()["steps_saved"] > 0
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))


@pytest.mark.parametrize(("number", "rank"), list(zip(STOP_SIGNALS, [0, 1, 2, 1], strict=True)))
def test_a_signal_to_any_one_rank_stops_all(lab, mishaps, number, rank):
    lab.sweep(**LONG_JOBS)
    run = lab.start(*RUN, "--workers", 1, *EVERY_STEP, ranks=3, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out", 2)
    send(mishaps.rank(rank), number)
    assert f"got signal {int(number)}" in assert_stopped_cleanly(lab, mishaps, run)


def test_when_the_launcher_kills_the_ranks_the_last_checkpoint_serves(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    run = lab.start(*RUN, "--workers", 2, *EVERY_STEP, ranks=2, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out", 2)
    run.terminate()
    assert lab.finish(run, None).returncode != 0
    mishaps.assert_no_process_is_left()
    assert lab.status()["steps_saved"] > 0
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))


def test_a_time_limit_stops_the_run_with_no_signal(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    run = lab.start(*RUN, "--workers", 1, "--time-limit", "4s", env=mishaps.crawling())
    assert "the time limit is near" in assert_stopped_cleanly(lab, mishaps, run)


def start_with_a_hung_trainer(lab, mishaps, *words):
    lab.sweep(**LONG_JOBS)
    faults = mishaps.crawling(calls="sync *.checkpoint", action="hang", first=1)
    run = lab.start(*RUN, "--workers", 1, *EVERY_STEP, "--silence-limit", "1h", *words, env=faults)
    wait_until(lambda: mishaps.calls() or run.poll() is not None, "the trainer to hang")
    assert mishaps.calls(), "the run ended before its trainer hung"
    return run


def test_a_time_limit_does_not_wait_for_a_hung_trainer(lab, mishaps):
    run = start_with_a_hung_trainer(lab, mishaps, "--time-limit", "6s")
    assert "the time limit is near" in assert_stopped_cleanly(lab, mishaps, run)
    assert len(mishaps.calls()) == 1 and not saved_steps(lab.folder / "out"), "it hung to the end"


def test_a_second_ctrl_c_does_not_wait_for_a_hung_trainer(lab, mishaps):
    run = start_with_a_hung_trainer(lab, mishaps)
    run.send_signal(signal.SIGINT)
    time.sleep(1.5)
    assert run.poll() is None
    run.send_signal(signal.SIGINT)
    assert "stopped without waiting" in lab.finish(run, 75).stderr
    mishaps.assert_no_process_is_left()
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))


@pytest.mark.parametrize(
    ("pipe", "number"), [("sweep.yaml", signal.SIGTERM), ("table.csv", signal.SIGINT), ("table.csv", None)]
)
def test_a_stop_does_not_wait_for_a_silent_pipe(lab, pipe, number):
    lab.sweep()
    (lab.folder / pipe).unlink()
    os.mkfifo(lab.folder / pipe)
    ends = os.open(lab.folder / pipe, os.O_RDWR)
    os.write(ends, b"x0")
    run = lab.start(*RUN, *(() if number else ("--time-limit", "1s")))
    if number:
        wait_until(lambda: not select.select([ends], [], [], 0)[0], "the run to read")
        run.send_signal(number)
    assert "stopped while reading" in lab.finish(run, 75).stderr
    os.close(ends)
    assert not (lab.folder / "out").exists()


def test_work_is_saved_before_a_long_pass_over_the_rows(lab, mishaps):
    lab.sweep(architecture="64x2", batch_size=4, epochs=3)  # a pass costs as much as five steps
    lab.run(*NO_CHECKPOINTS, env=mishaps.env(crawl=0))
    assert list(saved_steps(lab.folder / "out").values()) == [[48, 72]], "the first epoch is one quick slice"
    assert_same_bits(lab.results(), unbroken(lab))
    assert not saved_steps(lab.folder / "reference")


def test_a_stop_does_not_wait_for_a_long_pass(lab, mishaps):
    rows = 20_000  # hours of work at this size
    np.savez(lab.folder / "road.npz", rgb=np.zeros((rows, 1, 1, 3), np.uint8), actions=np.arange(rows) % 2)
    image_sweep(lab, {"path": "road.npz", "test_path": None, "targets": None, "image_size": [512, 512]})
    run = lab.start(*RUN, env=mishaps.env())
    wait_until((lab.folder / "out/manifest").exists, "the run to start")
    wait_until(lambda: lab.status()["run"]["busy_workers"], "the first pass", pause=0.2)
    run.send_signal(signal.SIGINT)
    assert_stopped_cleanly(lab, mishaps, run)


def test_50_signals_at_random_moments(lab, mishaps):
    out, chance = lab.folder / "out", random.Random(0)
    lab.sweep(**LONG_JOBS)
    for _ in range(10):
        run = lab.start(*RUN, "--workers", 2, *EVERY_STEP, env=mishaps.crawling())
        wait_until((out / "lease").exists, "the run to start")
        time.sleep(chance.uniform(0, 0.4))
        signals = [signal.SIGINT, *chance.choices(STOP_SIGNALS[:-1], k=4)]  # a second Ctrl-C would not wait
        for number in chance.sample(signals, 5):  # the later ones come while it saves
            os.killpg(run.pid, number)
            time.sleep(chance.uniform(0, 0.04))
        assert_stopped_cleanly(lab, mishaps, run)
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))
    assert_nothing_was_repeated(out)
