"""A dataset's keys, from a sweep file and from `tune`, as far as the folder."""

import h5py
import numpy as np
import pytest

KEYS = {
    "exclude": "note",
    "categories": "code",
    "missing": "-1",
    "group": "site",
    "weight": "w",
    "log_targets": "y",
}


@pytest.fixture(autouse=True)
def table(lab):
    random = np.random.default_rng(0)
    rows = [
        f"{i},{random.normal():.4f},{i % 3},s{i % 7},{1 + i % 2},{-1 if i == 5 else random.random():.4f},"
        f"{random.lognormal():.4f}\n"
        for i in range(70)
    ]
    lab.write("run.1.csv", "id,note,code,site,w,x,y\n" + "".join(rows))


def write_sweep(lab, folds=3, **keys):
    lines = "".join(f"    {key}: {value}\n" for key, value in (KEYS | keys).items())
    grid = f"grid: {{architecture: 4x1, weight_decay: 0, epochs: 1, folds: {folds}}}\n"
    lab.write("sweep.yaml", f"datasets:\n  t:\n    path: run.1.csv\n    targets: y\n{lines}{grid}")


def test_each_key_enters_the_ids_and_the_remarks_stay(lab):
    ids = set()
    for number, key in enumerate([None, "categories", "missing", "log_targets"]):
        write_sweep(lab, **({key: "null"} if key else {}))
        lab.run(out=f"out{number}")
        ids |= {row["id"] for row in lab.rows(f"out{number}") if row["status"] == "done"}
    for key, column in (("weight", "w"), ("group", "site")):
        write_sweep(lab, **{key: "null", "exclude": f"[note, {column}]"})
        lab.run(out=key)
        ids |= {row["id"] for row in lab.rows(key) if row["status"] == "done"}
    assert len(ids) == 6 * 3
    lab.call("run", "out0")  # from the manifest alone
    with h5py.File(lab.folder / "out0/results.h5") as file:
        assert file["datasets/t/remarks"][0].decode().startswith("left out 'id', which only numbers the rows")


def test_folds_need_as_many_groups(lab):
    write_sweep(lab, folds=7, test_rows=0.15)
    assert "are in 6 groups, too few for 7 folds" in lab.run(expect=2).stderr


def test_tune_writes_its_options_as_keys(lab):
    options = [f"--{key.replace('_', '-')}={value}" for key, value in KEYS.items()]
    lab.call("tune", "run.1.csv", "--targets", "y", "--shuffle-rows", "auto:3", "--dry-run", *options)
    text = (lab.folder / "results/run.1/sweep.yaml").read_text()
    for line in (
        'exclude: ["note"]',
        'categories: ["code"]',
        'missing: ["-1"]',
        'group: "site"',
        'weight: "w"',
    ):
        assert line in text
    assert "test_rows: auto\n    shuffle_rows: auto:3" in text
