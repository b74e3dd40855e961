"""Prediction intervals, from what the program has calibrated and stored."""

import numpy as np

from ._compute import run_network, weighted_sum
from ._file import ModelFile

SMALLEST, WIDEST_LOGARITHM = 1e-300, 700


def factors_at(level: float, file: ModelFile) -> np.ndarray:
    """One for each target."""
    if not 0 < level < 1:
        raise ValueError(f"the level must lie between 0 and 1, as 0.9 does; not {level!r}")
    if "intervals.levels" not in file.tensors:
        raise ValueError(
            "the model has no intervals: only a whole answer with validation rows has, such as that of `tune`"
        )
    levels, factors, rows = (file.tensors[f"intervals.{name}"] for name in ("levels", "factors", "rows"))
    highest = np.where(np.isfinite(factors), levels, 0).max(axis=1)
    if level > highest.min():
        target = highest.argmin()
        raise ValueError(
            f"{file.schema.target_names[target]!r} was calibrated on {rows[target]:.0f} held-out rows, "
            f"which support levels up to {highest[target]:.4g}"
        )
    return np.array([np.interp(level, levels[np.isfinite(row)], row[np.isfinite(row)]) for row in factors])


def interval_of(features: np.ndarray, factors: np.ndarray, file: ModelFile) -> np.ndarray:
    """Returns the low ends above the high ends: [2, rows, targets]."""
    spread_floor, spread_power, value_floor, value_power, least = (
        file.tensors[f"intervals.{name}"]
        for name in ("spread_floor", "spread_power", "value_floor", "value_power", "least")
    )
    is_logarithmic = np.array([target.is_logarithmic for target in file.schema.targets])
    members = np.array([run_network(features, network) for network in file.members])
    weights = np.array([network.weight_of for network in file.members])[:, None]
    predicted = (weights * members).sum(axis=0)
    members = np.where(is_logarithmic, np.log(np.maximum(members, SMALLEST)), members)
    spread = np.sqrt((weights * (members - (weights * members).sum(axis=0)) ** 2).sum(axis=0))

    half = (
        factors * (spread + spread_floor) ** spread_power * (np.abs(predicted) + value_floor) ** value_power
    )
    if file.noise:
        half *= weighted_sum(features, file.noise)
    steps = np.array([-half, half])
    ratios = np.exp(np.clip(steps, -WIDEST_LOGARITHM, WIDEST_LOGARITHM) * is_logarithmic)
    low, high = np.where(is_logarithmic, predicted * ratios, predicted + steps)
    return np.array([np.maximum(low, least), high])
