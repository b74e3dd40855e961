"""`tune` beside a pretend GPU, and on one."""

import numpy as np
from test_gpu_workers import gpus

# Two rounds, whose networks are cut to what the pretend GPU trains in a moment.
SHORT = ("--effort", 0.5, "--set", "epochs=1", "--set", "architecture=4x1", "--set", "batch_size=64")


def tune(lab, out, *words, **options):
    return lab.call("tune", "table.csv", "--targets", "y0", "-o", out, *SHORT, *words, **options)


def test_by_default_it_takes_the_cores_and_only_mentions_the_card(lab):
    broken = gpus(fail_at=1, exclusive=lab.folder / "lock")
    assert "--device cuda would take the Pretend GPU" in tune(lab, "out", env=broken).stderr
    assert all(device.startswith("cpu") for device in lab.results()["jobs/device"])
    assert not (lab.folder / "lock0").exists(), "no process has opened the card"
    assert "illegal memory access" in tune(lab, "asked", "--device", "cuda", env=broken, expect=1).stderr


def test_one_trainer_keeps_an_exclusive_card_through_the_rounds_and_agrees_with_the_cores(lab):
    counts = lab.folder / "counts"
    tune(lab, "out", "--device", "cuda", env=gpus(exclusive=lab.folder / "lock", counts=counts))
    assert len(counts.read_text().splitlines()) == 1
    tune(lab, "cpu")
    on_gpu, on_cpu = lab.results(), lab.results("cpu")
    assert len(set(on_gpu["jobs/seed"])) > 1 and all(
        name.startswith("cuda") for name in on_gpu["jobs/device"]
    )
    np.testing.assert_array_equal(on_gpu["jobs/id"], on_cpu["jobs/id"])
    np.testing.assert_allclose(on_gpu["jobs/validation_mse"], on_cpu["jobs/validation_mse"], rtol=1e-3)
