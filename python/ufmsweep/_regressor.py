"""`ufmsweep tune` as a scikit-learn estimator."""

import json
import numbers
import re
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _program, _tables, _text
from ._matrix import as_table
from ._model import MODEL_FILE, read_model
from ._training_file import Table, TrainingFile, own_names, write_training_file

try:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.metrics import r2_score
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        check_random_state,
        validate_data,
    )
except ImportError as error:
    raise ImportError("ufmsweep.Regressor needs: python -m pip install 'scikit-learn>=1.6'") from error

FEWEST_ROWS = 10
SEEDS = 2**31 - 1
# What the program says of data that it has not learnt from.
IS_ABOUT_UNUSED_DATA = re.compile(r"left out |took .* as a gap")


def checked_table(data: Any, name: str, **limits: Any) -> Table:
    """scikit-learn judges the shape; the cells are for the program to judge."""
    table = as_table(data)
    stand_in = np.broadcast_to(0, table.shape) if isinstance(table, pd.DataFrame | pd.Series) else table
    check_array(stand_in, dtype=None, ensure_all_finite=False, input_name=name, **limits)
    return table


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Finds a weighted ensemble of networks for a table as it comes, and predicts with it.

    budget: the time that each `fit` takes, as "30s", "15m" or a number of seconds.
    effort: a fixed amount of work in its place, about so many seconds of one core. It repeats exactly.
    shuffle: False keeps the rows in their order when validation rows are cut out.
    random_state: the seed of that shuffle, a RandomState, or None.
    workers, device: as the program's options; by default every core or GPU.
    options: more options of `ufmsweep tune`, such as ["--missing=-999", "--log-targets=none"].

    Fitted, it has `model_`, `best_params_`, `validation_mse_`, `settings_`, `summary_` and `warnings_`.
    """

    # For those that release 0.2.0 has pickled.
    effort: float | None = None
    options: Sequence[str] | None = None
    _used_columns: list[int] | slice = slice(None)

    def __init__(
        self,
        budget: str | float = "60s",
        *,
        effort: float | None = None,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = 0,
        workers: int | None = None,
        device: str = "auto",
        options: Sequence[str] | None = None,
    ) -> None:
        self.budget = budget
        self.effort = effort
        self.shuffle = shuffle
        self.random_state = random_state
        self.workers = workers
        self.device = device
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.effort is None  # a budget ends where the speed of the moment has it
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _shuffling(self) -> str:
        if not self.shuffle:
            return "false"
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(SEEDS)
        return f"auto:{seed}"

    def _search_options(self) -> list[str]:
        budget = self.budget if isinstance(self.budget, str) else f"{self.budget}s"
        options = {
            "budget": budget if self.effort is None else None,
            "effort": self.effort,
            "shuffle-rows": self._shuffling(),
            "test-rows": 0,
            "workers": self.workers,
            "device": self.device,
        }
        more = self.options.split() if isinstance(self.options, str) else self.options or []
        return [*(f"--{name}={value}" for name, value in options.items() if value is not None), *more]

    def fit(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike | pd.DataFrame,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "Regressor":
        """Rows of one group, such as an episode or a patient, stay on one side of every split."""
        inputs = checked_table(X, "X", ensure_min_samples=0)
        validate_data(self, inputs, y, skip_check_array=True)
        targets = checked_table(y, "y", ensure_2d=False, ensure_min_samples=FEWEST_ROWS)
        check_consistent_length(inputs, targets)
        with tempfile.TemporaryDirectory(prefix="ufmsweep-") as scratch:
            data = write_training_file(Path(scratch), inputs, targets, groups, sample_weight)
            self._tune(data, Path(scratch, "results"))
        self._restore_names(data, inputs, targets)
        self._has_flat_target = targets.ndim == 1
        for message in filter(IS_ABOUT_UNUSED_DATA.match, self.warnings_):
            warnings.warn(message, stacklevel=2)
        return self

    def _tune(self, data: TrainingFile, folder: Path) -> None:
        options = [*data.options, "-o", folder, *self._search_options()]
        try:
            summary = _program.call("tune", data.path, *options)
        except _program.Refusal as refusal:
            names_option = re.search(r"[ (]--\w", str(refusal))
            hint = "; Regressor takes such options in `options`" if names_option else ""
            raise _program.Refusal(data.reword(str(refusal)) + hint) from None
        (best,) = json.loads(_program.call("best", folder, "--json"))
        self.model_, self.settings_ = read_model(folder / MODEL_FILE), _tables.export(folder, "settings")
        self.best_params_, self.validation_mse_ = best["settings"], best["validation_mse"]
        self.warnings_ = [data.reword(message) for message in best["warnings"]]
        self.summary_ = data.reword(summary.partition("\nNext: ")[0])  # the rest needs the folder

    def _restore_names(self, data: TrainingFile, inputs: Table, targets: Table) -> None:
        """The program may have left columns out, and has tidied the names of the others."""
        find = _text.finder_of(self.model_.input_names)
        self._used_columns = [i for i, name in enumerate(data.input_names) if find(name) is not None]
        self._used_columns.sort(key=lambda i: find(data.input_names[i]) or 0)
        if input_names := own_names(inputs):
            self.model_.input_names = [input_names[i] for i in self._used_columns]
        self.model_.target_names = own_names(targets) or self.model_.target_names

    def _model_inputs(self, X: ArrayLike | pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self, "model_")
        inputs = checked_table(X, "X")
        validate_data(self, inputs, reset=False, skip_check_array=True)
        used = pd.DataFrame(inputs).iloc[:, self._used_columns]
        return used.set_axis(range(used.shape[1]), axis="columns")

    def _shaped_as_targets(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if self._has_flat_target else values

    def predict(self, X: ArrayLike | pd.DataFrame) -> np.ndarray:
        inputs = self._model_inputs(X)
        return self._shaped_as_targets(self.model_.predict(inputs))

    def predict_interval(
        self, X: ArrayLike | pd.DataFrame, level: float = 0.9
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the low and the high ends of intervals that hold the share `level` of new rows' targets."""
        inputs = self._model_inputs(X)
        low, high = map(self._shaped_as_targets, self.model_.predict_interval(inputs, level))
        return low, high

    def score(
        self, X: ArrayLike | pd.DataFrame, y: ArrayLike | pd.DataFrame, sample_weight: ArrayLike | None = None
    ) -> float:
        """The mean over the targets of R², each on the rows where it is known."""
        predicted = pd.DataFrame(self.predict(X)).to_numpy()
        true = pd.DataFrame(as_table(y)).to_numpy(np.float64, na_value=np.nan)
        if true.shape != predicted.shape:
            raise ValueError(f"y has the shape {true.shape}, and the predictions have {predicted.shape}")
        weights = np.ones(len(true)) if sample_weight is None else np.asarray(sample_weight)
        scores = [
            r2_score(true[known, i], predicted[known, i], sample_weight=weights[known])
            for i, known in enumerate(~np.isnan(true).T)
            if known.any()
        ]
        return float(np.mean(scores))
