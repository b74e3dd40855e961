"""Checkpoints and crashes on the pretend GPU, and moves between it and the CPU."""

import signal

import pytest
from cluster import PRETEND_GPUS
from harness import assert_same_bits, wait_until
from mishaps import EVERY_STEP, assert_nothing_was_repeated, saved_steps, unbroken
from numpy.testing import assert_allclose

GPU = PRETEND_GPUS | {"CUDA_VISIBLE_DEVICES": "0"}
JOBS = {"architecture": "4x1", "seed": [0, 1], "momentum": 0.9, "epochs": 6}


def interrupt(lab, mishaps, device, gpu=GPU):
    """Kills a run whose trainer has hung in its third checkpoint."""
    faults = mishaps.env(crawl=0, calls="sync *.checkpoint", action="hang", first=3)
    run = lab.start(
        "run", "sweep.yaml", "-o", "out", "--device", device, "--workers", 1, *EVERY_STEP, env=faults | gpu
    )
    wait_until(
        lambda: any(len(steps) == 2 for steps in saved_steps(lab.folder / "out").values()), "checkpoints"
    )
    run.kill()
    lab.finish(run, -signal.SIGKILL)
    mishaps.assert_no_process_is_left()


def test_a_pack_resumes_on_the_gpu_with_the_same_bits(lab, mishaps):
    lab.sweep(**JOBS)
    interrupt(lab, mishaps, "cuda")
    assert len(saved_steps(lab.folder / "out")) == 2
    lab.run(*EVERY_STEP, env=mishaps.env(crawl=0) | GPU)
    assert_nothing_was_repeated(lab.folder / "out")
    assert_same_bits(lab.results(), unbroken(lab, env=GPU))


def test_a_resumed_pack_keeps_its_path_though_another_has_become_faster(lab, mishaps):
    lab.sweep(**JOBS)
    slow_chip = GPU | {"FAKE_CUDA_BARRIER_US": "100"}
    interrupt(lab, mishaps, "cuda", slow_chip)
    lab.run(*EVERY_STEP, env=mishaps.env(crawl=0) | GPU)
    lab.run(out="graph", env=GPU | {"UFMSWEEP_GPU_PATH": "graph"})
    assert_same_bits(lab.results(), lab.results("graph"))
    assert any(unbroken(lab, env=GPU)["jobs/train_mse"] != lab.results()["jobs/train_mse"])


def test_a_pack_that_is_cut_to_a_wave_trains_each_part_on_its_own_path(lab):
    lab.sweep(**JOBS | {"architecture": "16x2", "seed": list(range(5))})
    gpu = GPU | {"FAKE_CUDA_MULTIPROCESSORS": "4", "FAKE_CUDA_BARRIER_US": "3"}
    errors = {}
    for path in ("", "persistent", "graph"):
        lab.run(out=f"on-{path}", env=gpu | {"UFMSWEEP_GPU_PATH": path})
        errors[path] = list(lab.results(f"on-{path}")["jobs/train_mse"])
    assert errors[""] == errors["persistent"][:4] + errors["graph"][4:] != errors["persistent"]


@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_sweep_moves_to_another_device(lab, mishaps, first, second):
    lab.sweep(**JOBS)
    interrupt(lab, mishaps, first)
    assert "warning" not in lab.run("--device", second, *EVERY_STEP, env=mishaps.env(crawl=0) | GPU).stderr
    assert_nothing_was_repeated(lab.folder / "out")
    results, reference = lab.results(), unbroken(lab)
    assert all(device.startswith(second) for device in results["jobs/device"])
    for name in ("jobs/train_mse", "jobs/test_mse", "curves/train_mse"):
        assert_allclose(results[name], reference[name], rtol=1e-4)


def test_a_pack_that_crashes_is_halved_until_its_culprit_fails_alone(lab, mishaps):
    lab.sweep(**JOBS | {"epochs": 1})
    culprit = unbroken(lab)["jobs/id"][0]
    faults = mishaps.env(calls=f"rename */models/{culprit}*", action="die", first=1, last=100)
    lab.run("--save-models", env=faults | GPU, expect=1)
    assert len(mishaps.calls()) == 1 + 3, "once in the pack, and three times alone"
    assert list(lab.results()["jobs/status"]) == ["failed", "done"]
