"""The real scheduler, replayed on sweeps' jobs with the costs of assumed GPUs."""

import json
import subprocess

import pytest
from harness import BUILD, ROOT


def replay(sweep, gpus, teraflops=35, latency_us=60):
    words = [BUILD / "bench/schedule_replay", sweep, gpus, "cuda", teraflops, latency_us]
    return json.loads(subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout)


@pytest.mark.parametrize(("teraflops", "latency_us"), [(12, 30), (35, 60), (35, 200), (150, 60)])
def test_appendix_b_keeps_eight_gpus_busy(teraflops, latency_us):
    replayed = replay(ROOT / "sweeps/appendix-b.yaml", 8, teraflops, latency_us)
    assert replayed["utilisation"] >= 0.9
    assert replayed["packs"] < 3888 / 10


@pytest.mark.parametrize(("train_rows", "packs"), [(10800, 1), (10803, 2)])
def test_folds_make_one_pack_for_each_number_of_rows(lab, train_rows, packs):
    dataset = f"{{path: {ROOT}/data/hopper.h5, train_rows: {train_rows}, test_rows: 100}}"
    grid = "architecture: 64x3, weight_decay: 0.01, epochs: 100, folds: 5, preprocessing: [none, whiten]"
    lab.write("sweep.yaml", f"datasets: {{hopper: {dataset}}}\ngrid: {{{grid}}}\n")
    assert replay(lab.folder / "sweep.yaml", 1)["packs"] == packs
