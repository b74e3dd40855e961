"""`ufmsweep predict` against NumPy, against the errors that a run records, and on bad input."""

import csv

import numpy as np
import pytest
from harness import ROOT, make_samples
from saved_models import SavedModel, write_bare_model


def predict(lab, *words):
    header, *rows = csv.reader(lab.call("predict", *words).stdout.splitlines())
    return header, np.array(rows, float)


def trained_models(lab, *words, **options):
    lab.run("--save-models", *words, **options)
    return [(row, lab.folder / "out/models" / f"{row['id']}.safetensors") for row in lab.rows()]


@pytest.fixture
def model(lab):
    lab.sweep(preprocessing="whiten")
    return trained_models(lab)[0][1]


def test_predictions_are_in_the_datas_units_and_give_the_recorded_errors(lab):
    x, y = make_samples(rows=600)
    x = 10 * x + 3
    lab.write_table("table.csv", x, y)
    lab.sweep(
        preprocessing="[none, whiten]", task="[multi, single]", input_scaling="standardize", target_scale=3
    )
    for row, path in trained_models(lab):
        targets = [0, 1, 2] if row["target"] < 0 else [row["target"]]
        header, predictions = predict(lab, path, "table.csv")
        assert header == [f"y{i}" for i in targets]
        np.testing.assert_allclose(predictions, SavedModel(path).predict(x), atol=1e-5)
        errors = np.sum((3 * (predictions - y[:, targets])) ** 2, axis=1)
        assert (errors[:480].mean(), errors[480:].mean()) == pytest.approx(
            (row["train_mse"], row["test_mse"]), rel=1e-4
        )


def test_inputs_are_found_by_their_saved_names_or_as_told(lab, model):
    expected = SavedModel(model).predict(lab.x[:1])
    a, b, c, d = lab.x[0].tolist()
    lab.write("shuffled.csv", f"note,x3,x1,x2,x0\nnew,{d},{b},{c},{a}\n")
    np.testing.assert_allclose(predict(lab, model, "shuffled.csv")[1], expected, atol=1e-5)
    lab.write("renamed.csv", f"d,a,b,c\n{d},{a},{b},{c}\n")
    np.testing.assert_allclose(
        predict(lab, model, "renamed.csv", "--inputs", "a,b,c,d")[1], expected, atol=1e-5
    )


def test_an_array_file_needs_no_options(lab):
    data = ROOT / "data/swimmer.h5"
    lab.write(
        "sweep.yaml",
        f"datasets: {{s: {{path: '{data}'}}}}\ngrid: {{architecture: 8x1, weight_decay: 0, epochs: 1}}",
    )
    header, predictions = predict(lab, trained_models(lab)[0][1], data)
    assert header == ["actions[0]", "actions[1]"] and predictions.shape == (1200, 2)


def test_a_model_from_pytorch_is_used_as_it_is(lab):
    random = np.random.RandomState(0)
    path = lab.folder / "bare.safetensors"
    write_bare_model(
        path, [(random.normal(size=(n, m)), random.normal(size=n)) for m, n in ((4, 5), (5, 40))]
    )
    header, predictions = predict(lab, path, "table.csv", "--inputs", "x*")
    assert header == [f"output_{i}" for i in range(40)]
    np.testing.assert_allclose(predictions, SavedModel(path).predict(lab.x), atol=1e-4)


def test_target_names_stay_text(lab):
    lab.write("table.csv", 'x,"=SUM(1,2)"\n' + "".join(f"{i},{i % 3}\n" for i in range(10)))
    lab.sweep()
    path = trained_models(lab, "--set", "datasets.table.targets=[1]")[0][1]
    assert predict(lab, path, "table.csv")[0] == ["'=SUM(1,2)"]


def test_bad_input_names_its_cause(lab, model):
    lab.write("lacking.csv", "x0,x1,x2\n1,2,3\n")
    lab.write("unit.csv", "x0,x1,x2,x3\n1,2,3,4\n1,2 kg,3,4\n")
    (lab.folder / "cut.safetensors").write_bytes(model.read_bytes()[:-4])
    for words, cause in [
        ((model, "lacking.csv"), "(--inputs chooses others): lacking.csv: no column is named 'x3'"),
        ((model, "table.csv", "--inputs", "x0,x1"), "takes 4 inputs, but table.csv gives 2"),
        ((model, "unit.csv"), "line 3, column 'x1': '2 kg'"),
        ((model, "absent.csv"), "absent.csv"),
        (("cut.safetensors", "table.csv"), "cut.safetensors"),
        (("table.csv", model), "table.csv"),
    ]:
        refused = lab.call("predict", *words, expect=2)
        assert cause in refused.stderr and refused.stdout == ""


def test_a_table_is_read_as_told(lab, model):
    text = (lab.folder / "table.csv").read_text()
    (lab.folder / "other.csv").write_text(text.replace(",", ":").replace(".", ","), encoding="utf-32")
    words = ("--separator", ":", "--decimal", ",", "--encoding", "UTF-32")
    np.testing.assert_array_equal(
        predict(lab, model, "other.csv", *words)[1], predict(lab, model, "table.csv")[1]
    )
