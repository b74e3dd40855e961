"""Which inputs matter, as `best` gives it."""

import numpy as np
import pandas as pd
import pytest
from learning import learn


def importance(lab):
    return lab.json("best", "out", "--json")[0]["importance"]


def test_importance_is_the_r2_that_each_original_column_is_worth(lab):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1000, 3)), columns=["idle", "small", "large"])
    frame["metal"] = random.choice(["steel", "brass", "tin"], 1000)
    shift = frame.metal.map({"steel": -1.0, "brass": 0.0, "tin": 1.0})
    learn(lab, frame.assign(y_1=1e6 * (2 * frame.large + shift), y_2=frame.large + 0.4 * frame.small))
    # Shuffling adds twice a term's variance to the error.
    first, second = 4 + 2 / 3, 1.16
    expected = {"large": 4 / first + 1 / second, "metal": 2 / 3 / first, "small": 0.16 / second, "idle": 0}
    found = importance(lab)
    assert found == pytest.approx(expected, rel=0.15, abs=0.01)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    line = " ".join(lab.call("best", "out").stdout.split()).split("Inputs that matter")[1].split(". ")[0]
    assert f"large {found['large']:.2f}, " in line and "idle" not in line


def test_what_a_network_has_only_memorised_does_not_matter(lab):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 9))).add_prefix("x")
    learn(lab, frame.rename(columns={"x8": "y"}), architecture="32x2", epochs=150)
    assert lab.rows()[0]["train_mse"] < 0.3 and abs(np.mean(list(importance(lab).values()))) < 0.5


def test_the_few_that_matter_are_found_among_hundreds(lab):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 300)).round(2)).add_prefix("x")
    learn(lab, frame.assign(y=3 * frame.x17 + 2 * frame.x255), ensemble=True, epochs=1, architecture="4x1")
    found = importance(lab)
    assert len(found) == 300 and list(found)[:2] == ["x17", "x255"] and list(found.values())[2] < 0.01


def test_without_validation_rows_there_is_none(lab):
    lab.sweep()
    lab.run("--workers", 1)
    assert importance(lab) is None and "Inputs that matter" not in lab.call("best", "out").stdout
