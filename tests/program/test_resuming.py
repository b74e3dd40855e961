"""A run that was cut short goes on to the bits of one that was not."""

import signal

from harness import assert_same_bits, read_results, wait_until
from mishaps import (
    EVERY_STEP,
    LONG_JOBS,
    NO_CHECKPOINTS,
    assert_nothing_was_repeated,
    events,
    leave_in_mid_flight,
    saved_steps,
    times_done,
    unbroken,
    wait_for_checkpoints,
)

RUN = ("run", "sweep.yaml", "-o", "out")


def test_a_kill_after_3_of_12_jobs_leaves_9_to_train(lab, mishaps):
    out = lab.folder / "out"
    lab.sweep(seed=list(range(12)))
    faults = mishaps.env(crawl=0, calls="sync *.finals", action="hang", first=4)
    run = lab.start(*RUN, "--workers", 1, *NO_CHECKPOINTS, env=faults)
    wait_until(lambda: len(times_done(out)) == 3, "three jobs")
    run.kill()
    lab.finish(run, -signal.SIGKILL)
    mishaps.assert_no_process_is_left()
    status = lab.status()
    assert (status["done"], status["pending"], status["run"]) == (3, 9, None)

    assert "9 trained now" in lab.run().stderr
    assert_same_bits(lab.results(), unbroken(lab))
    assert_nothing_was_repeated(out)

    recorded = events(out)
    assert "0 trained now" in lab.run().stderr
    assert events(out) == recorded


def test_100_steps_equal_37_and_63(lab, mishaps):
    out = lab.folder / "out"
    lab.sweep(batch_size=24, epochs=25, momentum=0.9, schedule="step")
    # The first checkpoint comes after an epoch of four steps, so the 35th would be that of step 38.
    faults = mishaps.env(crawl=0, calls="sync *.checkpoint", action="hang", first=35)
    run = lab.start(*RUN, *EVERY_STEP, env=faults)
    wait_until(lambda: any(37 in steps for steps in saved_steps(out).values()), "step 37")
    run.kill()
    lab.finish(run, -signal.SIGKILL)
    assert lab.status()["steps_saved"] == 37

    lab.run("--save-models", *EVERY_STEP, env=mishaps.env(crawl=0))
    assert_nothing_was_repeated(out)
    assert_same_bits(lab.results(), unbroken(lab, "--save-models"))
    (model,) = (out / "models").iterdir()
    assert model.read_bytes() == (lab.folder / "reference/models" / model.name).read_bytes()
    assert lab.results()["jobs/steps"] == [100]
    assert not list(out.glob("states/*.checkpoint"))


def test_a_folder_resumes_on_other_ranks_without_its_sweep_file_or_data(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    reference = unbroken(lab)
    leave_in_mid_flight(lab, mishaps, "--workers", 2, jobs=2)
    (lab.folder / "sweep.yaml").unlink()
    (lab.folder / "table.csv").unlink()
    (lab.folder / "out").rename(lab.folder / "moved")
    lab.call("run", "moved", "--workers", 1, ranks=2)
    assert_same_bits(lab.results("moved"), reference)


def test_100_epochs_extended_to_200_equal_200(lab, mishaps):
    lab.sweep(epochs=100, momentum=0.9, preprocessing="whiten")
    lab.run()
    lab.sweep(epochs=200, momentum=0.9, preprocessing="whiten")
    lab.run(env=mishaps.env(crawl=0))
    (steps,) = saved_steps(lab.folder / "out").values()
    assert steps[0] > 300, "it began again"
    assert_same_bits(lab.results(), unbroken(lab))
    assert read_results(lab.folder / "out/results-1.h5")["jobs/epochs"] == [100]


def test_a_step_schedule_is_not_extended(lab):
    lab.sweep(epochs=10, schedule="step")
    lab.run()
    lab.sweep(epochs=20, schedule="step")
    lab.run()
    assert_same_bits(lab.results(), unbroken(lab))


def test_a_second_run_is_refused_and_a_dead_holder_blocks_nothing(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    holder = lab.start(*RUN, *EVERY_STEP, "--workers", 1, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out")
    assert f"held by another run: process {holder.pid} on " in lab.run(expect=2).stderr
    holder.kill()  # and not reaped, so that its number is still taken
    mishaps.assert_no_process_is_left()
    lab.run()
    assert lab.status()["done"] == 2
    assert not (lab.folder / "out/lease").exists()


def test_a_run_that_loses_its_folder_stops_writing(lab, mishaps):
    lab.sweep(**LONG_JOBS)
    run = lab.start(*RUN, *EVERY_STEP, "--workers", 1, env=mishaps.crawling())
    wait_for_checkpoints(lab.folder / "out")
    (lab.folder / "out/lease").rename(lab.folder / "taken")
    assert "lost its hold" in lab.finish(run, 1).stderr
    assert not (lab.folder / "out/results.h5").exists()


def test_a_killed_writer_leaves_the_previous_results_and_deleted_ones_are_rebuilt(lab, mishaps):
    lab.sweep(seed=[0, 1])
    lab.run()
    before, recorded = lab.results(), events(lab.folder / "out")
    lab.run(env=mishaps.env(calls="write */results.h5*", action="die", first=2), expect=-signal.SIGKILL)
    assert_same_bits(lab.results(), before)

    (lab.folder / "out/results.h5").unlink()
    lab.run()
    assert_same_bits(lab.results(), before)
    assert events(lab.folder / "out") == recorded
    assert not list((lab.folder / "out").glob("*.partial"))
