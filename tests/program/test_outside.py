"""`predict` says which rows are unlike those that it learnt from."""

import numpy as np
import pandas as pd
import pytest
from harness import ROOT
from learning import ask, learn

QUICK = {"epochs": 1, "folds": None, "architecture": "4x1"}


def parts(rows, seed):
    """`width` follows `length`, and `volts` is near 0 or near 10."""
    random = np.random.default_rng(seed)
    length = random.uniform(1, 2, rows)
    return pd.DataFrame(
        {
            "length": length,
            "width": length / 2 + 0.01 * random.normal(size=rows),
            "volts": 10 * random.integers(0, 2, rows) + random.uniform(0, 0.5, rows),
            "metal": random.choice(["steel", "brass"], rows),
            "age": np.where(random.random(rows) < 0.3, np.nan, random.uniform(0, 9, rows)),
            "gravity": 9.81,
            "y": length,
        }
    )


def test_each_way_of_being_outside_is_flagged_and_named(lab):
    learn(lab, parts(1000, 0), **QUICK)
    usual = parts(1000, 1)
    assert ask(lab, usual, "--outside").outside.mean() < 0.005 and not ask(lab, usual[:6]).attrs["said"]
    for change, words in [
        ({"length": 3, "width": 1.5}, "length is 3, and was from 1.00"),
        ({"metal": "gold"}, "metal has a level that it never had"),
        ({"volts": np.nan}, "volts has a gap"),
        ({"gravity": 1.62}, "gravity is 1.62, and was always 9.81"),
        ({"length": 1.1, "width": 0.9}, "which it never was beside such other inputs"),
    ]:
        rows = usual[:6].copy()
        rows.loc[[2, 4], list(change)] = list(change.values())
        answer = ask(lab, rows, "--outside")
        assert list(answer.outside) == [0, 0, 1, 0, 1, 0] and list(answer) == ["y", "outside"]
        plain = ask(lab, rows)
        said = plain.attrs["said"]
        assert "2 of 6 rows lie outside" in said and "The first is row 3: " in said and words in said
        assert plain.y.equals(answer.y) and list(plain) == ["y"]


def test_the_middle_of_a_ring_is_outside(lab):
    random = np.random.default_rng(0)
    angle, radius = random.uniform(0, 2 * np.pi, 1000), random.uniform(0.9, 1.1, 1000)
    learn(lab, pd.DataFrame({"a": radius * np.cos(angle), "b": radius * np.sin(angle), "y": angle}), **QUICK)
    assert list(ask(lab, pd.DataFrame({"a": [0, 0.7], "b": [0, 0.7]}), "--outside").outside) == [1, 0]


@pytest.mark.parametrize("kind", ["normal", "long tails", "rare gaps", "rare flags"])
def test_rows_from_the_same_source_are_rarely_flagged_among_hundreds_of_inputs(lab, kind):
    random = np.random.default_rng(0)
    cells = random.normal(size=(900, 300))
    is_rare = random.random(cells.shape) < 0.002
    cells = {
        "normal": cells,
        "long tails": np.exp(1.5 * cells),
        "rare gaps": np.where(is_rare, np.nan, cells),
        "rare flags": np.where(np.arange(300) < 5, cells, is_rare),
    }[kind]
    frame = pd.DataFrame(cells.round(3)).add_prefix("x").assign(y=random.normal(size=900))
    learn(lab, frame[:300], "test_rows: 0, missing: none", **QUICK)
    assert ask(lab, frame[300:], "--outside").outside.mean() < 0.03
    assert ask(lab, frame[300:320] + 1e5, "--outside").outside.all()


def test_a_file_without_the_figures_says_so_only_when_asked(lab):
    old_model = next((ROOT / "tests/fixtures/format-2").rglob("*.safetensors"))
    assert "does not know" in lab.call("predict", old_model, "table.csv", "--outside", expect=2).stderr
    learn(lab, parts(50, 0), **QUICK)
    lab.call("export", "out", "--model", lab.rows()[0]["id"], "-o", "one.safetensors")
    assert "outside" not in ask(lab, parts(5, 1).assign(length=9), source="one.safetensors").attrs["said"]
