"""The tables that bench/tune.py is run on: the bundled sets, made-up awkward ones, and any CSV file."""

import fnmatch
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

DATA = Path(__file__).resolve().parents[1] / "data"
HELD_BACK_SHARE = 0.2


@dataclass(frozen=True)
class Table:
    """Contenders see `x` and `y`, and are scored on the rows held back."""

    name: str
    x: np.ndarray
    y: np.ndarray
    held_x: np.ndarray
    held_y: np.ndarray

    def error(self, predictions: np.ndarray) -> float:
        """Summed over the targets, in their own units."""
        return float(((predictions - self.held_y) ** 2).mean(0).sum())


def split(name: str, x: np.ndarray, y: np.ndarray, seed: int, held: int = 0) -> Table:
    order = np.random.RandomState(seed).permutation(len(x))
    back, seen = np.split(order, [held or int(HELD_BACK_SHARE * len(x))])
    return Table(name, x[seen], y[seen], x[back], y[back])


def bundled(name: str, seed: int) -> Table:
    with h5py.File(DATA / f"{name}.h5") as file:
        return split(f"{name}.h5", file["observations"][()], file["actions"][()], seed)


def from_csv(path: Path, targets: str, seed: int) -> Table:
    names = path.read_text().partition("\n")[0].strip().split(",")
    is_target = np.array([fnmatch.fnmatch(name, targets) for name in names])
    cells = np.loadtxt(path, delimiter=",", skiprows=1)
    return split(path.name, cells[:, ~is_target], cells[:, is_target], seed)


def made_up(
    rows: int, inputs: int, targets: int, noise: float, bend: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Skewed, correlated inputs of which half matter, and targets of unequal scale with three causes."""
    random = np.random.RandomState(1000 * seed + inputs)
    z = random.normal(size=(rows, inputs)) + 0.5 * random.normal(size=(rows, 1))
    units = z[:, : inputs // 2] @ random.normal(size=(inputs // 2, 8)) / (inputs // 2) ** 0.5
    causes = ((1 - bend) * units + bend * (np.sin(2 * units) + np.abs(units))) @ random.normal(size=(8, 3))
    y = causes @ random.normal(size=(3, targets))
    y = y / y.std(0) + noise * random.standard_t(6, y.shape)
    z[:, ::3] = np.exp(0.6 * z[:, ::3])
    return z * 10 ** random.uniform(-1, 2, inputs), (y + 3) * 10 ** random.uniform(0, 1, targets)


def made_up_table(
    name: str, rows: int, inputs: int, targets: int, noise: float, bend: float
) -> Callable[[int], Table]:
    return lambda seed: split(
        name, *made_up(rows + 2000, inputs, targets, noise, bend, seed), seed, held=2000
    )


BUNDLED = ("reacher", "swimmer", "hopper")
MADE_UP = {
    "noisy": made_up_table("noisy", rows=800, inputs=16, targets=14, noise=1.5, bend=0.5),
    "tiny": made_up_table("tiny", rows=100, inputs=8, targets=3, noise=0.4, bend=0.3),
    "wide": made_up_table("wide", rows=300, inputs=200, targets=12, noise=0.5, bend=0.2),
    "bent": made_up_table("bent", rows=3000, inputs=12, targets=6, noise=0.2, bend=1),
    "long": made_up_table("long", rows=60000, inputs=20, targets=4, noise=0.1, bend=1),
}
