"""Drawn settings, and successive halving."""

import numpy as np
import pytest
from harness import assert_same_bits

SPACE = {
    "optimizer": "adamw",
    "learning_rate": "{loguniform: [1e-4, 0.1]}",
    "weight_decay": "{loguniform: [1e-4, 1]}",
    "folds": 2,
    "epochs": 90,
}


def search(lab, samples=27, halving=3, seed=0, **grid):
    rest = f"search:\n  samples: {samples}\n  seed: {seed}\n" + (f"  halving: {halving}\n" if halving else "")
    return lab.sweep(rest=rest, **SPACE | grid)


def test_draws_cover_their_ranges_evenly_and_more_samples_keep_them(lab):
    grid = {
        "epochs": 0,
        "folds": None,
        "batch_size": "{uniform: [1, 4]}",
        "architecture": "{choice: [4x1, [3, 2]]}",
    }
    results = {}
    for samples, seed in ((60, 0), (20, 0), (20, 1)):
        search(lab, samples, None, seed, preprocessing="[none, whiten]", **grid)
        lab.run(out=f"{samples}-{seed}")
        results[samples, seed] = lab.results(f"{samples}-{seed}")
    all_, fewer = results[60, 0], results[20, 0]
    assert all_["jobs/id"][:40].tolist() == fewer["jobs/id"].tolist()
    assert not set(fewer["jobs/id"]) & set(results[20, 1]["jobs/id"])
    assert (all_["jobs/learning_rate"][::2] == all_["jobs/learning_rate"][1::2]).all()
    spreads = {
        "learning_rate": np.histogram(np.log10(all_["jobs/learning_rate"][::2]), 3, (-4, -1))[0],
        "weight_decay": np.histogram(np.log10(all_["jobs/weight_decay"][::2]), 4, (-4, 0))[0],
        "batch_size": np.bincount(all_["jobs/batch_size"][::2], minlength=5)[1:],
        "architecture": np.unique(all_["jobs/architecture"][::2], return_counts=True)[1],
    }
    for name, counts in spreads.items():
        assert counts.sum() == 60 and len(counts) > 1 and np.ptp(counts) <= 3, name


def survivors(results, group, rungs):
    """Halving, done by hand on the curves of jobs that all ran to their end."""
    rows = np.flatnonzero(group)
    settings = [
        rows[results["jobs/learning_rate"][rows] == rate]
        for rate in np.unique(results["jobs/learning_rate"][rows])
    ]
    for epoch in rungs:
        errors = results["curves/validation_mse"][:, results["curves/epoch"][0] == epoch]
        settings = sorted(settings, key=lambda jobs, errors=errors: errors[jobs].sum())[
            : -(-len(settings) // 3)
        ]
    return np.concatenate(settings)


def test_the_best_third_of_each_kind_goes_on(lab):
    grid = {"preprocessing": "[none, whiten]", "task": "[multi, single]", "score": "mse"}
    search(lab, halving=None, **grid)
    lab.run(out="full")
    search(lab, **grid)
    expected = lab.call("plan", "sweep.yaml").stdout
    lab.run()
    full, halved = lab.results("full"), lab.results()
    done = np.zeros(len(full["jobs/id"]), bool)
    for preprocessing in ("none", "whiten"):
        for task in ("multi", "single"):
            done[
                survivors(
                    full,
                    (full["jobs/preprocessing"] == preprocessing) & (full["jobs/task"] == task),
                    [10, 32],
                )
            ] = True
    assert halved["jobs/status"].tolist() == np.where(done, "done", "pruned").tolist()
    assert (halved["jobs/validation_mse"][done] == full["jobs/validation_mse"][done]).all()
    assert (
        set(halved["jobs/epochs_run"][~done]) == {10, 32} and np.isfinite(halved["jobs/validation_mse"]).all()
    )
    assert halved["jobs/steps"].sum() < 0.3 * full["jobs/steps"].sum()
    assert "the best 1 in 3 goes on" in expected
    assert (lab.status()["pruned"], lab.status()["pending"]) == ((~done).sum(), 0)
    assert "0 to train" in lab.run().stderr

    search(lab, halving=None, **grid)
    assert lab.json("plan", "sweep.yaml", "-o", "out", "--json")["from_state"] == (~done).sum()
    lab.run()
    assert_same_bits(lab.results(), full)


def test_neither_ranks_nor_twins_nor_divergence_change_who_goes_on(lab):
    grid = {
        "preprocessing": "[whiten, normalize]",
        "task": "single",
        "optimizer": "sgd",
        "stop": "validation",
        "patience": 8,
    }
    search(lab, 14, 2, learning_rate="{loguniform: [0.01, 5]}", **grid)
    lab.run("--workers", 1, "--no-keep-state")
    lab.run("--workers", 2, out="ranks", ranks=3)
    assert set(lab.results()["jobs/status"]) == {"done", "diverged", "pruned"}
    assert_same_bits(lab.results("ranks"), lab.results())
    assert not list(lab.folder.glob("out/states/*"))


def test_a_larger_search_has_the_winners_of_a_fresh_one(lab):
    search(lab, 9)
    lab.run()
    search(lab, 40)
    lab.run()
    lab.run(out="fresh")
    grown, fresh = lab.results(), lab.results("fresh")
    done = fresh["jobs/status"] == "done"
    assert (grown["jobs/validation_mse"][done] == fresh["jobs/validation_mse"][done]).all()
    assert set(grown["jobs/status"][done]) == {"done"} and set(grown["jobs/status"]) == {"done", "pruned"}


def test_halving_works_on_a_plain_grid(lab):
    lab.sweep(learning_rate=[1e-5, 0.05, 1e-4], validation=0.25, epochs=30, rest="search: {halving: 3}\n")
    lab.run()
    assert lab.results()["jobs/status"].tolist() == ["pruned", "done", "pruned"]


@pytest.mark.parametrize(
    ("grid", "rest", "message"),
    [
        ({"learning_rate": "{uniform: [0.1, 1]}"}, "", "sweep.yaml:10: grid.learning_rate: this is a draw"),
        ({"momentum": "{loguniform: [0, 0.9]}"}, "search: {samples: 3}", "needs ends above 0"),
        ({"momentum": "{uniform: [0.9, 0.1]}"}, "search: {samples: 3}", "takes [lowest, highest]"),
        ({"momentum": "[0, {uniform: [0.1, 0.9]}]"}, "search: {samples: 3}", "a draw stands alone"),
        ({"momentum": "{unifrom: [0.1, 0.9]}"}, "search: {samples: 3}", "did you mean 'uniform'"),
        ({"task": "{uniform: [0, 1]}"}, "search: {samples: 3}", "write {choice"),
        (
            {"momentum": "{uniform: [0, 0.9]}"},
            "search: {samples: 1e9}",
            "search.samples: it must be a whole number",
        ),
        (
            {"momentum": "{uniform: [0, 0.9]}", "folds": 90},
            "search: {samples: 1e7}",
            "at most 10,000,000 jobs",
        ),
        ({}, "search: {halving: 1}", "search.halving: it must be a whole number from 2"),
        ({}, "search: {halving: 3}", "sweep.yaml:10: search.halving: halving judges by validation error"),
    ],
)
def test_a_mistaken_search_is_refused(lab, grid, rest, message):
    assert message in lab.call("plan", lab.sweep(rest=rest, **grid), expect=2).stderr
