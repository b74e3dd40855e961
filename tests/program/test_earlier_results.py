"""The options that act on what earlier runs have left."""

import signal

import pytest
from harness import assert_same_bits
from mishaps import (
    EVERY_STEP,
    FOREVER,
    LONG_JOBS,
    events,
    leave_in_mid_flight,
    saved_steps,
    times_done,
    unbroken,
    wait_for_checkpoints,
)


def models(folder):
    return {path.name: path.read_bytes() for path in folder.glob("models/*")}


def test_models_are_saved_afterwards_from_kept_states_or_by_training_again(lab):
    lab.sweep(seed=[0, 1], preprocessing="whiten", input_scaling="standardize")
    reference = unbroken(lab, "--save-models")
    expected = models(lab.folder / "reference")
    assert len(expected) == 2

    lab.run()
    recorded = events(lab.folder / "out")
    lab.run("--save-models")
    assert events(lab.folder / "out") == recorded
    assert models(lab.folder / "out") == expected

    lab.run("--no-keep-state", out="bare")
    assert not list(lab.folder.glob("bare/states/*"))
    lab.run("--save-models", out="bare")
    assert models(lab.folder / "bare") == expected
    assert_same_bits(lab.results("bare"), reference)


def test_a_model_that_cannot_be_written_fails_the_run_and_leaves_its_job_done(lab, mishaps):
    lab.sweep()
    lab.run()
    faults = mishaps.env(calls="rename */models/*", action="die", first=1, last=FOREVER)
    assert "1 model could not be written" in lab.run("--save-models", env=faults, expect=1).stderr
    assert (lab.status()["done"], lab.status()["models"]) == (1, 0)


def test_no_keep_state_drops_the_states_of_earlier_runs(lab, mishaps):
    lab.sweep()
    lab.run()
    assert list(lab.folder.glob("out/states/*.finals"))
    assert "0 trained now" in lab.run("--no-keep-state").stderr
    assert not list(lab.folder.glob("out/states/*"))

    longer = lab.run("--set", "epochs=10", *EVERY_STEP, env=mishaps.env(crawl=0))
    (steps,) = saved_steps(lab.folder / "out").values()
    assert steps[0] < 15 and "warning" not in longer.stderr


def test_rerun_trains_the_matching_jobs_from_the_start(lab, mishaps):
    out = lab.folder / "out"
    lab.sweep(seed=[0, 1, 2], weight_decay=[0.001, 0.01])
    lab.run("--save-models")
    before = lab.results()
    matching = ("--rerun", "seed=0", "--rerun", "seed=2", "--rerun", "weight_decay=1e-3")
    lab.run(*matching, *EVERY_STEP, env=mishaps.env(crawl=0))
    assert [times_done(out)[job] for job in before["jobs/id"]] == [
        2 if seed != 1 and decay == 0.001 else 1
        for seed, decay in zip(before["jobs/seed"], before["jobs/weight_decay"], strict=True)
    ]
    assert [steps[0] for steps in saved_steps(out).values()] == [3, 3]
    assert len(models(out)) == 4, "the models of the earlier training are stale"
    assert_same_bits(lab.results(), before)
    assert "matches no job" in lab.run("--rerun", "seed=9").stderr


def test_a_stopped_rerun_says_how_to_go_on(lab, mishaps):
    lab.sweep(**LONG_JOBS | {"seed": 0})
    lab.run()
    run = lab.start("run", "out", "--rerun", "status=done", *EVERY_STEP, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out")
    run.send_signal(signal.SIGINT)
    assert "the same command, without --rerun, goes on" in lab.finish(run, 75).stderr
    assert lab.status()["pending"] == 1


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("--rerun", "sead=1"), "did you mean 'seed'"),
        (("--rerun", "seed"), "expected KEY=VALUE"),
        (("--rerun", "seed=[1,2]"), "repeat the option"),
        (("--reuse", "nowhere"), "not an output folder"),
    ],
)
def test_a_mistaken_request_writes_nothing(lab, words, complaint):
    lab.sweep()
    assert complaint in lab.run(*words, expect=2).stderr
    assert not (lab.folder / "out").exists()


def test_reuse_takes_finished_jobs_and_goes_on_from_shorter_ones(lab, mishaps):
    lab.sweep(seed=[0, 1], epochs=5, momentum=0.5)
    lab.run(out="other")
    lab.sweep(
        seed=[0, 1, 2], epochs=5, momentum=0.5, rest="rules:\n  - {when: {seed: 1}, set: {epochs: 9}}\n"
    )
    run = lab.run("--reuse", "other", *EVERY_STEP, env=mishaps.env(crawl=0))
    assert "reusing 2 jobs" in run.stderr and "2 trained now" in run.stderr
    steps = saved_steps(lab.folder / "out")
    taken, extended, new = lab.results()["jobs/id"]
    assert taken not in steps and steps[extended][0] > 15 and steps[new][0] < 15
    assert_same_bits(lab.results(), unbroken(lab))

    (lab.folder / "other").rename(lab.folder / "gone")
    assert "0 trained now" in lab.run("--save-models").stderr


def test_a_job_in_mid_flight_is_extended_from_its_checkpoint(lab, mishaps):
    lab.sweep(**LONG_JOBS | {"seed": 0})
    leave_in_mid_flight(lab, mishaps)
    lab.sweep(**LONG_JOBS | {"seed": 0, "epochs": 130})
    assert "warning" not in lab.run().stderr
    assert_same_bits(lab.results(), unbroken(lab))
