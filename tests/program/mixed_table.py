"""A table with every kind of column, and sweeps that between them use all that a model can hold."""

import io

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

# Each would break out of a comment in C, were it written as it is.
AWKWARD_NAME = 'a */ "b" /* ??/'
LEVELS = ["oak", "*/ #error \\", "??/", "größe \u202e", "3", "x" * 250]

DATASET = {"categories": ["postcode"], "missing": [-999, "unknown"], "log_targets": ["y_growth"]}
GRIDS = {
    "embedded": {"embedding": "periodic", "input_scaling": "robust", "activation": "silu", "folds": 2},
    "whitened": {"preprocessing": "whiten", "activation": "gelu", "validation": 0.25, "target_scale": 2},
    "single": {"task": "single", "activation": "tanh", "folds": 2},
    "ensemble": {"task": ["multi", "single"], "optimizer": "muon", "epochs": 40, "folds": 2},
}


def make_table(rows=200, seed=0):
    random = np.random.RandomState(seed)
    size, place = random.normal(size=(2, rows))
    kind, hours = random.randint(len(LEVELS), size=rows), random.randint(24 * 900, size=rows)
    table = pd.DataFrame(
        {
            AWKWARD_NAME: size,
            "northing": 5e8 + place,
            "kind": np.array(LEVELS)[kind],
            "postcode": random.choice([123456789, 123456790, 7], rows),
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h"),
            "is_new": random.rand(rows) < 0.5,
        }
    )
    for name in table.columns[:5]:
        table[name] = table[name].mask(random.rand(rows) < 0.05)
    noise = 0.1 * random.normal(size=(3, rows))
    return table.assign(
        y_shifted=1e8 + size + 0.3 * kind + noise[0],
        y_growth=np.exp(place + noise[1]),
        y_positive=np.maximum(size + np.sin(2 * np.pi * hours / 24) + noise[2], 0),
    )


def make_new_rows():
    """With new levels, values that stand for a gap, and far ones."""
    table = make_table(40, seed=1).drop(columns=["y_shifted", "y_growth", "y_positive"])
    table.loc[0:2, "kind"] = ["elm", "unknown", "0"]
    table.loc[3:4, "postcode"] = [1, -999]
    table.loc[5:7, AWKWARD_NAME] = [-999, 30, -8]
    table.iloc[8, :5] = None
    return table


def train(lab, grid):
    """Leaves the folder `out`, and returns new rows with what the program predicts for them."""
    make_table().to_csv(lab.folder / "table.csv", index=False)
    defaults = {"preprocessing": "normalize", "input_scaling": "standardize", "learning_rate": 0.02}
    defaults["weight_decay"] = 1e-5
    lab.sweep(rest="search: {ensemble: true}\n" * (grid == "ensemble"), **defaults | GRIDS[grid])
    keys = "".join(f"    {key}: {value}\n" for key, value in DATASET.items())
    lab.write("sweep.yaml", (lab.folder / "sweep.yaml").read_text().replace("grid:\n", keys + "grid:\n"))
    lab.run()
    new = make_new_rows()
    new.to_csv(lab.folder / "new.csv", index=False)
    return new, predicted_by(lab, "out")


def predicted_by(lab, source, *options, data="new.csv"):
    printed = lab.call("predict", source, data, *options).stdout
    return pd.read_csv(io.StringIO(printed))


def assert_same_predictions(found, expected):
    """Around each target's median, so that an offset hides no error."""
    middle = np.median(expected, axis=0)
    assert_allclose(np.asarray(found) - middle, np.asarray(expected) - middle, rtol=1e-4, atol=1e-4)
