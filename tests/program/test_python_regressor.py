"""`Regressor` among scikit-learn's tools. A fit's quality follows the machine's speed, so little is asked."""

import pickle

import numpy as np
import pandas as pd
import pytest
from harness import make_samples
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from ufmsweep import ProgramError, Regressor

pytestmark = pytest.mark.usefixtures("on_path")
X, Y = make_samples()


def test_a_fitted_one_holds_its_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    table = pd.DataFrame(X, columns=["a,b", "*", "-1", "größe"])
    fitted = Regressor("1s", workers=1).fit(table, pd.DataFrame(100 + Y))
    assert not list(tmp_path.iterdir())
    assert fitted.best_params_["architecture"] in fitted.summary_
    assert fitted.validation_mse_ > 0 and len(fitted.settings_) > 0

    monkeypatch.setenv("PATH", "")
    restored = pickle.loads(pickle.dumps(fitted))
    assert (restored.predict(table) == fitted.predict(table)).all()
    assert (restored.model_.predict(table.iloc[:, ::-1]) == fitted.predict(table)).all()
    assert restored.score(table, 100 + Y) > 0
    with pytest.raises(ValueError, match="same order"):
        restored.predict(table.iloc[:, ::-1])
    with pytest.raises(NotFittedError):
        clone(fitted).predict(table)
    assert clone(fitted).get_params() == fitted.get_params() and is_regressor(fitted)


def test_it_is_cross_validated_in_a_pipeline_with_one_target():
    def score(estimator, inputs, target):
        assert estimator.predict(inputs).shape == target.shape
        return estimator.score(inputs, target)

    pipeline = make_pipeline(StandardScaler(), Regressor(1, shuffle=False, workers=1))
    assert (cross_val_score(pipeline, X, Y[:, 2], cv=2, scoring=score, error_score="raise") > 0).all()


def test_mistakes_are_named():
    with pytest.raises(ProgramError, match="--budget"):
        Regressor("soon").fit(X, Y)
    with pytest.raises(ValueError, match="no known value"):
        Regressor().fit(X, np.full_like(Y, np.nan))
    with pytest.raises(ValueError, match="minimum of 10"):
        Regressor().fit(X[:5], Y[:5])
