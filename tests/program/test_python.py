"""The Python package's tables and models, against what the program prints."""

import io
import pickle
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import ufmsweep
from harness import ROOT
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

pytestmark = pytest.mark.usefixtures("on_path")
FIRST_RELEASE = ROOT / "tests/fixtures/format-1/every-setting"


def printed(lab, *words):
    return pd.read_csv(io.StringIO(lab.call(*words).stdout), dtype={"id": str, "shuffle": str})


def test_the_tables_are_the_programs_with_plain_text(lab, monkeypatch):
    lab.sweep(task=["multi", "single"], learning_rate=[0.01, 1e9], validation=0.25, target_scale=2)
    sweep = lab.folder / "sweep.yaml"
    sweep.write_text(sweep.read_text().replace("  table:", '  "=größe":'))
    lab.run()
    results = ufmsweep.load(lab.folder / "out")
    assert set(results.jobs["dataset"]) == {"=größe"} and set(results.jobs["status"]) == {"done", "diverged"}
    for name in ("jobs", "settings", "curves"):
        table, expected = getattr(results, name), printed(lab, "export", "out", "--table", name)
        assert list(table) == list(expected)
        assert_frame_equal(table.select_dtypes("number"), expected[list(table.select_dtypes("number"))])
        assert table.filter(like="_mse").dtypes.eq(float).all()

    monkeypatch.setenv("PATH", "")
    alone = ufmsweep.load(lab.folder / "out/results.h5")
    assert_frame_equal(alone.jobs, results.jobs, check_like=True, check_dtype=False)
    assert_frame_equal(alone.curves, results.curves)
    with pytest.raises(ufmsweep.ProgramError, match="not on the PATH"):
        alone.best()


@pytest.mark.parametrize(
    "grid",
    [
        {"activation": "gelu", "preprocessing": "whiten", "input_scaling": "standardize", "folds": 3},
        {"activation": "silu", "task": "single", "seed": [0, 1], "target_scale": 3, "validation": 0.25},
        {"activation": "tanh", "preprocessing": "normalize", "validation": 0.25},
    ],
)
def test_the_winner_predicts_as_the_program_does(lab, grid):
    lab.sweep(learning_rate=[0.001, 0.05], **grid)
    lab.run()
    expected = printed(lab, "predict", "out", "table.csv")
    model = ufmsweep.load(lab.folder / "out").best_model()
    assert sorted(model.jobs) == sorted(lab.json("best", "out", "--json")[0]["jobs"])
    shutil.rmtree(lab.folder / "out")
    model = pickle.loads(pickle.dumps(model))
    assert model.target_names == list(expected)
    assert_allclose(model.predict(lab.x), expected, atol=1e-5)
    assert_allclose(model.predict(pd.read_csv(lab.folder / "table.csv").iloc[:, ::-1]), expected, atol=1e-5)


@pytest.mark.parametrize("has_program", [True, False])
@pytest.mark.parametrize("source", ["out", "out/results.h5"])
def test_the_first_releases_files_open(monkeypatch, source, has_program):
    if not has_program:
        monkeypatch.setenv("PATH", "")
    results = ufmsweep.load(FIRST_RELEASE / source)
    recorded = pd.read_json(FIRST_RELEASE / "jobs.json", dtype={"id": str}, precise_float=True)
    assert_frame_equal(results.jobs[["id", "status", "test_mse"]], recorded[["id", "status", "test_mse"]])
    job = results.jobs.iloc[1]
    assert results.curves.groupby("id")["train_mse"].last()[job["id"]] == pytest.approx(job["train_mse"])
    predicted = results.model(job["id"]).predict(pd.read_csv(FIRST_RELEASE / "table.csv"))
    assert_allclose(predicted, pd.read_csv(FIRST_RELEASE / "predictions.csv"), atol=1e-5)


def test_several_datasets_have_a_winner_each(lab):
    lab.sweep()
    other = "datasets:\n  other: {path: table.csv, targets: y1, inputs: x*}\n"
    lab.write("sweep.yaml", (lab.folder / "sweep.yaml").read_text().replace("datasets:\n", other))
    lab.run()
    results = ufmsweep.load(lab.folder / "out")
    assert results.best_model("other").target_names == ["y1"]
    assert results.best_model("table").predict(lab.x[:2]).shape == (2, 3)
    with pytest.raises(ValueError, match="name one of the datasets .*other"):
        results.best_model()


def test_mistakes_are_named(lab):
    lab.sweep()
    lab.run("--save-models")
    results = ufmsweep.load(lab.folder / "out")
    model = results.best_model()
    saved = ufmsweep.load_model(lab.folder / f"out/models/{model.jobs[0]}.safetensors")
    assert (saved.predict(lab.x) == model.predict(lab.x)).all()
    with pytest.raises(ValueError, match=r"\(rows, 4\), not \(120, 3\)"):
        model.predict(lab.y)
    with pytest.raises(ValueError, match="no column 'x0'"):
        model.predict(pd.DataFrame(lab.x, columns=list("abcd")))
    with pytest.raises(ValueError, match="row 0, input 'x2'"):
        model.predict([[0, 0, np.inf, 0]])
    with pytest.raises(ufmsweep.ProgramError, match="has no job 0000000000000001"):
        results.model("0000000000000001")
    with pytest.raises(ufmsweep.ProgramError, match="table.csv"):
        ufmsweep.load(lab.folder / "table.csv")
    with pytest.raises(ValueError, match="not a safetensors file"):
        ufmsweep.load_model(lab.folder / "table.csv")
    lone = ufmsweep.load(shutil.copy(lab.folder / "out/results.h5", lab.folder))
    assert len(lone.settings) == 1
    with pytest.raises(FileNotFoundError, match="holds no weights"):
        lone.best_model()


def test_the_wheel_is_whole_and_needs_neither_pytorch_nor_scikit_learn(lab):
    source = shutil.copytree(ROOT / "python", lab.folder / "source", ignore=shutil.ignore_patterns("build"))
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--wheel-dir", lab.folder, source], check=True)
    (wheel,) = lab.folder.glob("*.whl")
    assert wheel.name.startswith("-".join(lab.call("--version").stdout.split()[:2]) + "-py3-none-any")
    assert "ufmsweep/py.typed" in zipfile.ZipFile(wheel).namelist()
    code = "import sys; sys.modules.update(torch=None, sklearn=None); import ufmsweep; ufmsweep.Regressor"
    done = subprocess.run(
        [sys.executable, "-c", code],
        env={"PYTHONPATH": wheel},
        cwd=lab.folder,
        capture_output=True,
        text=True,
    )
    assert "Regressor needs: python -m pip install 'scikit-learn" in done.stderr
