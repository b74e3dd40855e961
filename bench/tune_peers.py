"""What a user might run in place of `ufmsweep tune`, each with its defaults and on one thread."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd
from tune_tables import Table


def typed_inputs(table: Table) -> pd.DataFrame:
    """The seen rows and then the fresh ones, as pandas reads them from a file."""
    cells = pd.concat([table.seen, table.fresh]).drop(columns=table.targets)
    return pd.read_csv(io.StringIO(cells.to_csv(index=False)))


def on_standardized_targets(table: Table, predict: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    y = table.seen[table.targets].astype(float).to_numpy()
    return np.asarray(predict((y - y.mean(0)) / y.std(0))).reshape(-1, y.shape[1]) * y.std(0) + y.mean(0)


def catboost(table: Table, seed: int) -> np.ndarray:
    """Words are its categories."""
    from catboost import CatBoostRegressor

    x, seen = typed_inputs(table), len(table.seen)
    words = list(x.select_dtypes(exclude="number"))
    x[words] = x[words].fillna("").astype(str)
    loss = "MultiRMSE" if len(table.targets) > 1 else "RMSE"
    model = CatBoostRegressor(
        loss_function=loss,
        cat_features=words,
        random_seed=seed,
        thread_count=1,
        verbose=0,
        allow_writing_files=False,
    )
    return on_standardized_targets(table, lambda y: model.fit(x[:seen], y).predict(x[seen:]))


def realmlp(table: Table, seed: int) -> np.ndarray:
    """It takes no gaps, so it gets medians and flags for them, and words one-hot."""
    from pytabkit import RealMLP_TD_Regressor

    x, seen = pd.get_dummies(typed_inputs(table), dtype=float), len(table.seen)
    flags = x.isna().loc[:, x.isna().any()]
    inputs = np.hstack([x.fillna(x[:seen].median()).fillna(0), flags]).astype(np.float32)
    model = RealMLP_TD_Regressor(device="cpu", n_threads=1, random_state=seed, verbosity=0)
    return on_standardized_targets(table, lambda y: model.fit(inputs[:seen], y).predict(inputs[seen:]))


PEERS = {"catboost": catboost, "realmlp": realmlp}
