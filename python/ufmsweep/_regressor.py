"""`ufmsweep tune` as a scikit-learn estimator."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _program
from ._results import load

try:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("ufmsweep.Regressor needs: python -m pip install 'scikit-learn>=1.6'") from error

FEWEST_ROWS = 10


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Finds the best networks for the rows within a time budget, and predicts with them.

    budget: the time that each `fit` takes, as "30s", "15m" or a number of seconds.
    shuffle: False keeps the rows in their order when validation rows are cut out, as for a time series.
    random_state: the seed of that shuffle.
    workers, device: as the program's options; by default every core or GPU.

    Fitted, it has `model_`, `best_params_`, `validation_mse_`, `settings_` and `summary_`.
    """

    def __init__(
        self,
        budget: str | float = "60s",
        *,
        shuffle: bool = True,
        random_state: int = 0,
        workers: int | None = None,
        device: str = "auto",
    ) -> None:
        self.budget = budget
        self.shuffle = shuffle
        self.random_state = random_state
        self.workers = workers
        self.device = device

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = True  # the search is sized by the speed of the moment
        return tags

    def _options(self) -> list[str]:
        options = {
            "budget": self.budget if isinstance(self.budget, str) else f"{self.budget}s",
            "shuffle-rows": self.random_state if self.shuffle else "false",
            "test-rows": 0,
            "workers": self.workers,
            "device": self.device,
        }
        return [f"--{name}={value}" for name, value in options.items() if value is not None]

    def fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike | pd.DataFrame) -> "Regressor":
        inputs, targets = validate_data(
            self, X, y, multi_output=True, y_numeric=True, dtype=np.float64, ensure_min_samples=FEWEST_ROWS
        )
        with tempfile.TemporaryDirectory(prefix="ufmsweep-") as scratch:
            data, folder = Path(scratch, "data.npz"), Path(scratch, "results")
            np.savez(data, X=inputs, y=np.asarray(targets, np.float64))
            summary = _program.call("tune", data, "--inputs=X", "--targets=y", "-o", folder, *self._options())
            results = load(folder)
            self.model_, self.settings_, best = results.best_model(), results.settings, results.best()
        self.model_.input_names = list(getattr(self, "feature_names_in_", self.model_.input_names))
        self.best_params_, self.validation_mse_ = best["settings"], best["validation_mse"]
        self.summary_ = summary
        self._has_flat_target = targets.ndim == 1
        return self

    def predict(self, X: ArrayLike | pd.DataFrame) -> np.ndarray:
        check_is_fitted(self, "model_")
        predicted = self.model_.predict(validate_data(self, X, reset=False))
        return predicted[:, 0] if self._has_flat_target else predicted
