"""What release 0.2.0 has stored. If one of these fails, the program has stopped reading users' folders."""

import json
import shutil

import numpy as np
import pytest
from harness import ROOT
from numpy.testing import assert_allclose


@pytest.fixture(autouse=True)
def fixtures(lab):
    shutil.copytree(ROOT / "tests/fixtures/format-2", lab.folder, dirs_exist_ok=True)


def assert_predicts_as_recorded(lab, source, name):
    printed = lab.call("predict", source, "new.csv").stdout.splitlines()
    expected = (lab.folder / f"{name}-predictions.csv").read_text().splitlines()
    assert printed[0] == expected[0]
    assert_allclose(*(np.loadtxt(lines[1:], delimiter=",") for lines in (printed, expected)), rtol=1e-4)


@pytest.mark.parametrize("name", ["search", "tuned"])
def test_a_folder_predicts_as_it_did(lab, name):
    assert_predicts_as_recorded(lab, name, name)


def test_a_model_predicts_as_it_did(lab):
    assert_predicts_as_recorded(lab, "model.safetensors", "model")


def test_a_folder_keeps_its_jobs_and_its_winner(lab):
    jobs = json.loads((lab.folder / "search-jobs.json").read_text())
    (best,) = json.loads((lab.folder / "search-best.json").read_text())
    assert "0 trained now" in lab.call("run", "search").stderr
    for source in ("search", "search/results.h5"):
        assert [{key: row[key] for key in jobs[0]} for row in lab.rows(source)] == jobs
        assert lab.json("best", source, "--json")[0]["jobs"] == best["jobs"]
