"""`Regressor` on tables as they come, and among scikit-learn's tools."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from harness import make_samples
from mixed_table import assert_same_predictions, make_table, predicted_by
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from ufmsweep import ProgramError, Regressor, load_model

pytestmark = pytest.mark.usefixtures("on_path")
X, Y = make_samples()


def quick(**parameters):
    return Regressor(effort=0.01, workers=1, **parameters)


def test_it_passes_scikit_learns_checks():
    # RandomForestRegressor is excused from the same two.
    reason = "a weight is not the same as copies of a row, since batches and folds are drawn by row"
    excused = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    check_estimator(
        quick(options=["--set=grid.epochs=5", "--set=grid.folds=2"]), expected_failed_checks=excused
    )


def test_a_table_as_it_comes_gives_a_model_that_stands_alone(lab, monkeypatch):
    names = {"northing": "north\r\ning", "is_new": "0:3", "y_shifted": "# y,\n1"}
    table = make_table(300).astype({"postcode": "category"}).rename(columns=names).convert_dtypes()
    targets = pd.DataFrame({name: table.pop(name) for name in table.columns[-3:]})
    targets = targets.mask(np.random.RandomState(0).rand(*targets.shape) < 0.2)
    table.insert(0, "id", range(1001, 1301))
    table["shop"] = ["007", "008", None] * 100
    table["day"] = table["when"].dt.strftime("%Y-%m-%d")

    scratch = lab.folder / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with pytest.warns(UserWarning, match="left out .*(id|no known target)") as raised:
        fitted = quick().fit(table, targets)
    assert {str(each.message) for each in raised} < set(fitted.warnings_)
    assert not list(scratch.iterdir()) and str(scratch) not in fitted.summary_ + str(fitted.warnings_)
    assert fitted.best_params_["architecture"] in set(fitted.settings_["architecture"])
    assert fitted.validation_mse_ > 0 and fitted.score(table, targets) > 0.5

    model, predicted = fitted.model_, fitted.predict(table)
    assert model.input_names == list(table)[1:] and model.target_names == list(targets)
    assert list(model.levels) == ["kind", "postcode", "shop"]
    low, high = fitted.predict_interval(table, 0.9)
    true = targets.to_numpy(float, na_value=np.nan)
    assert (low < high).any() and ((low <= true) & (true <= high))[~np.isnan(true)].mean() > 0.85
    model.save(lab.folder / "model.safetensors")
    table.to_csv(lab.folder / "new.csv", index=False)
    assert_same_predictions(predicted_by(lab, "model.safetensors"), predicted)

    monkeypatch.setenv("PATH", "")
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.predict(table), predicted)
    for each in (restored.model_, load_model(lab.folder / "model.safetensors")):
        assert_array_equal(each.predict(table.iloc[:, ::-1]), predicted)


def test_the_same_values_give_the_same_model_in_any_container():
    is_gap = np.random.RandomState(0).rand(*X.shape) < 0.05
    inputs, targets = np.where(is_gap, np.nan, X), np.where(is_gap[:, :3], np.nan, Y)
    expected = quick().fit(inputs, targets).predict(inputs)
    for each, its_targets in [
        (np.ma.array(np.where(is_gap, 1e3, X), mask=is_gap), np.ma.array(Y, mask=is_gap[:, :3])),
        (pd.DataFrame(inputs).astype("Float32"), pd.DataFrame(targets)),
        (scipy.sparse.csr_array(inputs), targets.tolist()),
        (np.where(is_gap, None, X), targets),
    ]:
        assert_array_equal(quick().fit(each, its_targets).predict(each), expected)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_groups_and_weights_count(container):
    random = np.random.RandomState(0)
    sites = random.permutation(np.repeat(range(20), 10))
    inputs = container(random.normal(size=(20, 30))[sites] + 0.01 * random.normal(size=(200, 30)))
    noise = random.normal(size=20)[sites]
    apart = quick().fit(inputs, noise, groups=[f"site {i}" for i in sites])
    assert apart.validation_mse_ > 0.5 * noise.var() > 5 * quick().fit(inputs, noise).validation_mse_

    is_high = np.arange(len(X)) % 2
    weighted = quick().fit(container(X), is_high, sample_weight=1 + 8 * is_high)
    assert weighted.predict(X).mean() == pytest.approx(0.9, abs=0.15)  # unweighted, it is 0.5


def test_a_random_state_decides_the_folds():
    first, again, other = (quick(random_state=np.random.RandomState(seed)).fit(X, Y) for seed in (1, 1, 2))
    assert first.validation_mse_ == again.validation_mse_ != other.validation_mse_


def test_a_budget_serves_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), Regressor(0.5, shuffle=False, workers=1))
    assert (cross_val_score(pipeline, X, Y[:, 2], cv=2, error_score="raise") > 0).all()


def test_mistakes_are_named():
    table = pd.DataFrame(X, columns=["area", "b", "c", "d"]).astype(object)
    table.loc[17, "area"] = "1.2 kg"
    with pytest.raises(ValueError, match="^row 17, column 'area': '1.2 kg' is not a number"):
        quick().fit(table, Y)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        fitted = clone(quick(options=["--missing=1.2 kg"])).fit(table, Y)
    assert not raised and np.isfinite(fitted.predict(table)).all()
    with pytest.raises(ValueError, match="row 3.*, column 'X\\[1\\]'.* infinite"):
        quick().fit(np.where(X[3, 1] == X, np.inf, X), Y)
    with pytest.raises(ValueError, match="column 'price' has no known value"):
        quick().fit(X, pd.Series(np.nan, range(len(X)), name="price"))
    with pytest.raises(ValueError, match="groups has no value in row 1"):
        quick().fit(X, Y, groups=["a", None] * 60)
    with pytest.raises(ProgramError, match="--budget"):
        Regressor("soon").fit(X, Y)
    with pytest.raises(ValueError, match="minimum of 10"):
        quick().fit(X[:5], Y[:5])
