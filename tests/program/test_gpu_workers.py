"""Sweeps on pretend GPUs: the CUDA back end's own source, run on the CPU."""

import collections
import fcntl
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from harness import BUILD, ROOT, assert_same_bits

FIGURES = ("train_mse", "test_mse", "ufm_mse", "nrc2")
TRAINING_INPUT_BYTES = 96 * 4 * 4


def gpus(count=1, **settings):
    environment = {
        "UFMSWEEP_CUDA_PLUGIN": BUILD / "tests/cuda/libufmsweep-fake-cuda.so",
        "CUDA_VISIBLE_DEVICES": ",".join(map(str, range(count))),
    }
    return environment | {
        f"FAKE_CUDA_{name.upper()}": str(value) for name, value in (settings | {"gpus": count}).items()
    }


def assert_close_to_cpu(lab):
    lab.run("--device", "cpu", out="cpu")
    on_gpu, on_cpu = lab.results(), lab.results("cpu")
    for name in ("id", "status", "steps"):
        np.testing.assert_array_equal(on_gpu[f"jobs/{name}"], on_cpu[f"jobs/{name}"])
    for name in FIGURES:
        np.testing.assert_allclose(on_gpu[f"jobs/{name}"], on_cpu[f"jobs/{name}"], rtol=1e-4)
    assert all(device.startswith("cuda") for device in on_gpu["jobs/device"])


def test_a_mixed_pack_with_a_diverging_member_matches_the_cpu(lab):
    rules = "rules: [{when: {task: multi}, set: {learning_rate: [0.01, 1e20], momentum: 0.9}}]"
    lab.sweep(rest=rules, task="[multi, single]", preprocessing="[none, whiten]", epochs=2)
    assert re.search(r"rank 0 on .*: 1 trainer on GPU 0", lab.run(env=gpus()).stderr)
    assert lab.status()["diverged"] == 2
    assert_close_to_cpu(lab)


@pytest.mark.parametrize(("ranks", "count", "each"), [(5, 4, 1), (9, 4, 2), (2, 3, 1)])
def test_gpus_are_spread_evenly_and_the_mapping_is_printed(lab, ranks, count, each):
    lab.sweep(epochs=0)
    mapping = re.findall(
        r"rank (\d+) on .*: 1 trainer on GPU \d \(.*, (GPU-.*)\)",
        lab.run(ranks=ranks, env=gpus(count)).stderr,
    )
    assert {int(rank) for rank, _ in mapping} == set(range(1, ranks))
    assert list(collections.Counter(uuid for _, uuid in mapping).values()) == [each] * count


def test_auto_says_why_it_takes_the_cpu_and_cuda_refuses(lab):
    lab.sweep()
    assert re.search(r"on the CPU \(no usable GPU: .*driver", lab.run(env=gpus(-1)).stderr)
    assert "driver" in lab.run("--device", "cuda", env=gpus(-1), expect=2).stderr


def test_a_card_that_the_build_has_no_code_for_means_the_cpu_and_a_warning(lab):
    lab.sweep()
    assert re.search(r"on the CPU \(warning: .*capability 3.7", lab.run(env=gpus(capability=3.7)).stderr)
    assert "capability 3.7" in lab.run("--device", "cuda", env=gpus(capability=3.7), expect=2).stderr


@pytest.mark.parametrize("from_width", [0, 100], ids=["at its start", "at the pack's shape"])
def test_a_card_that_miscomputes_means_the_cpu_and_a_warning(lab, from_width):
    lab.sweep(architecture="100x2", seed=[0, 1], epochs=1)
    faulty = gpus(fault="stride", fault_from=from_width)
    assert "against the CPU" in lab.run("--device", "cuda", env=faulty, expect=1).stderr
    assert lab.status()["failed"] == 0
    assert "warning: no GPU can be used" in lab.run(env=faulty).stderr
    lab.run("--device", "cpu", out="cpu")
    assert_same_bits(lab.results(), lab.results("cpu"))


def test_every_step_of_the_graph_path_is_a_replay_and_a_wrong_one_is_dropped(lab):
    lab.sweep(architecture="100x2", seed=[0, 1], epochs=1)
    faulty = gpus(fault="replay", fault_from=100) | {"UFMSWEEP_GPU_PATH": "graph"}
    assert "warning: rank 0: the graph path is not in use" in lab.run(env=faulty).stderr
    assert_close_to_cpu(lab)


def test_an_old_card_takes_every_precision_as_a_cpu_does(lab):
    lab.sweep(architecture="[8x2, 90x2]", precision="[tf32, bf16]", epochs=1)
    assert "warning" not in lab.run(env=gpus(capability=7.0)).stderr
    assert_close_to_cpu(lab)


def test_plan_estimates_other_precisions_where_there_are_tensor_cores(lab):
    lab.sweep()
    assert re.search(
        r"tf32 would take about \d+% .* bf16 \d+%", lab.call("plan", "sweep.yaml", env=gpus()).stdout
    )
    assert "tf32" not in lab.call("plan", "sweep.yaml", env=gpus(capability=7.5)).stdout


def test_plan_leaves_the_card_to_a_trainer_and_outlives_its_failure(lab):
    lab.sweep()
    marker = lab.folder / "counts"
    planning = lab.start("plan", "sweep.yaml", "--json", env=gpus(counts=marker))
    estimate = json.loads(lab.finish(planning).stdout)["estimate"]
    assert estimate["seconds"] > 0 and estimate["device"] == "cuda (Pretend GPU)"
    (line,) = marker.read_text().splitlines()
    assert json.loads(line)["process"] != planning.pid
    planned = lab.call("plan", "sweep.yaml", env=gpus(fail_at=1))
    assert re.search("no time is estimated: .*illegal memory access", planned.stderr)
    assert "1 job" in planned.stdout


def test_a_card_in_exclusive_process_mode_serves_one_trainer(lab):
    lab.sweep(seed=[0, 1], epochs=1)
    exclusive = gpus(exclusive=lab.folder / "lock")
    assert "on cuda" in lab.call("plan", "sweep.yaml", env=exclusive).stdout
    assert "a trainer of" not in lab.run("--device", "cuda", ranks=2, env=exclusive).stderr
    assert_close_to_cpu(lab)
    with open(lab.folder / "lock0", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        messages = lab.run(out="locked-out", env=exclusive).stderr
    assert "in use by another process" in messages and "each trainer takes a core" in messages


def test_a_step_in_bf16_moves_what_its_design_says():
    command = [sys.executable, ROOT / "bench/gpu_traffic.py", "256x3", "--json", "--build", BUILD]
    megabytes = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["256x3"]
    weights, activations = 2 * 256 * 256, 256 * 256  # of the wide layers; the thin ones add a little
    assert (18 * weights + 58 * activations) / 1e6 < megabytes["bf16"] <= 6.5
    assert (24 * weights + 100 * activations) / 1e6 < megabytes["tf32"] <= 10


def counted_run(lab, out, *words):
    """Runs the sweep on the graph path, and returns the counts of its one trainer."""
    counts = lab.folder / f"{out}.json"
    lab.run(*words, out=out, env=gpus(counts=counts) | {"UFMSWEEP_GPU_PATH": "graph"})
    return json.loads(counts.read_text())


def test_an_epoch_under_stop_validation_waits_twice_and_fetches_no_weights(lab):
    lab.sweep(seed=[0, 1], validation=0.25, stop="validation", batch_size=72)
    # The curves of both runs have the same number of points.
    short, long = (counted_run(lab, f"to-{epochs}", "--set", f"epochs={epochs}") for epochs in (11, 12))
    assert list(lab.results("to-12")["jobs/kept_epoch"]) == [12, 12]
    assert long["waits"] - short["waits"] == 2
    divergence_and_errors = 2 * (8 + 3 * 8)
    assert long["downloaded_bytes"] - short["downloaded_bytes"] == divergence_and_errors


def test_members_that_stop_early_keep_the_cpus_epochs_at_a_cost_in_proportion_to_their_number(lab):
    grid = {"validation": 0.25, "stop": "validation", "patience": 1, "learning_rate": 0.3, "epochs": 4}
    blocks = []
    for members in (2, 4, 6):  # they differ too little to stop at different epochs
        lab.sweep(**grid | {"learning_rate": 3, "weight_decay": [1e-9 * (i + 1) for i in range(members)]})
        blocks.append(counted_run(lab, f"of-{members}")["blocks"])
    assert all(lab.results("of-6")["jobs/kept_epoch"] == 0), "each went back to its best weights"
    assert blocks[2] - blocks[1] == blocks[1] - blocks[0]

    lab.sweep(**grid | {"epochs": 14, "task": "[multi, single]", "seed": [0, 1]})
    lab.run(env=gpus())
    assert_close_to_cpu(lab)
    kept = lab.results()["jobs/kept_epoch"]
    assert len(set(kept)) > 2 and list(kept) == list(lab.results("cpu")["jobs/kept_epoch"])


def test_a_cuda_error_ends_that_trainer_only(lab):
    lab.sweep(seed=[0, 1], epochs=1)
    result = lab.run(env=gpus(fail_upload=TRAINING_INPUT_BYTES, fail_once=lab.folder / "failed"))
    assert result.stderr.count("starting another") == 1
    assert_close_to_cpu(lab)


def test_a_pack_that_runs_out_of_memory_is_split(lab):
    # The cost model counts a batch's activations, and so misses that evaluation takes 256 rows at once.
    lab.sweep(architecture="400x1", batch_size=8, seed=list(range(6)), epochs=0)
    result = lab.run(env=gpus(memory_mib=33))
    assert "trained in halves" in result.stderr and "starting another" not in result.stderr
    assert_close_to_cpu(lab)


def test_a_network_too_large_for_the_gpu_fails_alone(lab):
    lab.sweep(architecture="[8x2, 600x2]", seed=[0, 1], epochs=0)
    assert "does not fit" in lab.run(env=gpus(memory_mib=33), expect=1).stderr
    assert [row["status"] for row in lab.rows()] == ["done", "done", "failed", "failed"]
    lab.run("--retry-failed", "--device", "cpu")
    assert lab.status()["done"] == 4


def test_doctor_tests_each_gpu(lab):
    assert re.search(r"GPU 0 .*GPU-.*\n +self-test passed", lab.call("doctor", env=gpus()).stdout)
