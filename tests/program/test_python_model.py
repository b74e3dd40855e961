"""`load_model` and `Model`, against what the program predicts."""

import datetime
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import ufmsweep
from harness import ROOT
from mixed_table import AWKWARD_NAME, GRIDS, assert_same_predictions, make_table, predicted_by, train
from numpy.testing import assert_allclose, assert_array_equal
from ufmsweep._dates import seconds_of

pytestmark = pytest.mark.usefixtures("on_path")
SECOND_RELEASE = ROOT / "tests/fixtures/format-2"


@pytest.mark.parametrize("grid", GRIDS)
def test_a_folder_and_its_files_predict_as_the_program_does(lab, monkeypatch, grid):
    new, expected = train(lab, grid)
    model = ufmsweep.load_model(lab.folder / "out")
    assert model.target_names == list(expected) and len(model.jobs) >= GRIDS[grid].get("folds", 1)
    assert_same_predictions(model.predict(new.iloc[:, ::-1]), expected)

    lab.call("export", "out", "--model", model.jobs[-1], "-o", "job.safetensors")
    of_job = predicted_by(lab, "job.safetensors")
    model.save(lab.folder / "out/model.safetensors")
    assert_array_equal(predicted_by(lab, "out/model.safetensors"), expected)
    monkeypatch.setenv("PATH", "")
    assert_same_predictions(ufmsweep.load_model(lab.folder / "job.safetensors").predict(new), of_job)
    for copy in (ufmsweep.load_model(lab.folder / "out"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(new), model.predict(new))


@pytest.mark.parametrize("grid", ["embedded", "ensemble"])
def test_the_intervals_are_the_programs(lab, grid):
    new, _ = train(lab, grid)
    model = ufmsweep.load_model(lab.folder / "out")
    for level in (0.5, 0.937):
        expected = predicted_by(lab, "out", "--interval", level)
        for end, found in zip(("_low", "_high"), model.predict_interval(new, level), strict=True):
            assert_same_predictions(found, expected.filter(like=end))
    with pytest.raises(ValueError, match="held-out rows, which support levels up to 0.99"):
        model.predict_interval(new, 0.9999)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(new, 90)
    with pytest.raises(ValueError, match="has no intervals"):
        ufmsweep.load(lab.folder / "out").model(model.jobs[0]).predict_interval(new)


def test_the_types_of_the_columns_make_no_difference(lab):
    new, _ = train(lab, "embedded")
    model = ufmsweep.load_model(lab.folder / "out")
    expected = model.predict(new)
    for table in (
        pd.read_csv(lab.folder / "new.csv"),
        pd.read_csv(lab.folder / "new.csv", dtype=str, keep_default_na=False),
        new.convert_dtypes(),
        new.convert_dtypes(dtype_backend="pyarrow"),
        new.astype("category"),
        new.to_numpy(),
        new.to_numpy().tolist(),
        new.rename(columns=str.upper).assign(other=1),
        new.assign(when=new["when"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        new.assign(when=new["when"].dt.to_period("h")),
        new.assign(when=new["when"].dt.strftime("%d/%m/%Y %I:%M %p"), kind=" " + new["kind"]),
        model.to_matrix(new),
        scipy.sparse.csr_array(model.to_matrix(new)),
        np.ma.masked_equal(np.nan_to_num(model.to_matrix(new), nan=77), 77),
    ):
        assert_same_predictions(model.predict(table), expected)
    assert model.predict(new[:0]).shape == (0, 3)
    assert_allclose(model.predict(new[8:9].astype(object)), expected[8:9], rtol=1e-12)

    for change, message in [
        ({"northing": "1.2 kg"}, "input 'northing': '1.2 kg' in row 0 is not a number"),
        ({"when": 5}, "input 'when': '5' in row 0 is not a date"),
        ({"when": "01/02/2020"}, "input 'when': '01/02/2020' could have the day or the month first"),
        ({"northing": 1e300}, "row 0, input 'northing': it is infinite, or too large"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(new.assign(**change))
    with pytest.raises(ValueError, match="has 2 columns 'kind'"):
        model.predict(pd.concat([new, new["kind"]], axis="columns"))
    with pytest.raises(ValueError, match="no column 'a "):
        model.predict(new.drop(columns=AWKWARD_NAME))


def test_dates_are_read_as_the_program_reads_them(lab):
    table = make_table()
    table.assign(when=table["when"].dt.strftime("%m/%d/%y %H:%M")).to_csv(
        lab.folder / "table.csv", index=False
    )
    lab.sweep(input_scaling="standardize", preprocessing="normalize")
    lab.run()
    spellings = (
        "2021-03-04|2021-03-04T05:06:07.5Z|2021/3/4 5:06 +02:00|2021-03-04 05:06:07 UTC-0130|3/4/21|3.4.2021|"
        "3/4/69 12:10 AM|4 Mar 2021, 1:00pm|March 4, 2021|04-Mar-21|Mar 2021|2021-03|2021Q2|17:30|"
        "-1 days +23:00:00|2 days|NaT|-"
    )
    new = table.dropna()[: spellings.count("|") + 1].assign(when=spellings.split("|"))
    new.to_csv(lab.folder / "new.csv", index=False)
    assert_same_predictions(ufmsweep.load_model(lab.folder / "out").predict(new), predicted_by(lab, "out"))
    assert seconds_of(str(datetime.time(1, 2, 3)), "none") == 3723
    assert seconds_of("31/4/21", "dmy") is None


@pytest.mark.parametrize("name", ["search", "tuned", "model.safetensors", "search.pickle"])
def test_the_second_releases_models_predict_as_they_did(lab, name):
    shutil.copytree(SECOND_RELEASE, lab.folder, dirs_exist_ok=True)
    path = lab.folder / name
    model = pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else ufmsweep.load_model(path)
    new = pd.read_csv(lab.folder / "new.csv")
    assert_same_predictions(model.predict(new), pd.read_csv(lab.folder / f"{path.stem}-predictions.csv"))

    new.loc[0, model.input_names[0]] = np.nan
    new.to_csv(lab.folder / "new.csv", index=False)
    model.save(lab.folder / "saved.safetensors")
    assert_same_predictions(model.predict(new), predicted_by(lab, "saved.safetensors"))
    with pytest.raises(ValueError, match="to_onnx"):
        model.save(lab.folder / "saved.onnx")
