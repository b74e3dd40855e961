"""What every contender of a step benchmark trains, and how it reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parent.parent

# The rows of each bundled dataset that the paper's sweeps train on.
TRAINING_ROWS = {"reacher": 1000, "swimmer": 1000, "hopper": 10000}

WAVES, FEATURES = 8, 4  # of an embedded input


@dataclass(frozen=True)
class Workload:
    """An MLP with weight decay. Each epoch reshuffles, and keeps its short last batch."""

    inputs: np.ndarray
    targets: np.ndarray
    widths: tuple[int, ...]
    decay: float = 1e-3
    rate: float = 0.01
    batch: int = 256
    precision: str = "fp32"
    optimizer: str = "sgd"  # or adamw or muon, with the default betas and epsilon
    activation: str = "relu"  # or silu
    validation_rows: int = 0  # that ufmsweep alone evaluates after each epoch, before keeping its weights
    embedded: int = 0  # inputs with the periodic embedding

    @property
    def rows(self) -> int:
        return len(self.inputs)

    @property
    def steps_per_epoch(self) -> int:
        return -(-self.rows // self.batch)

    @property
    def layers(self) -> list[tuple[int, int]]:
        """Each layer's inputs and outputs."""
        sizes = [FEATURES * self.embedded + self.inputs.shape[1], *self.widths, self.targets.shape[1]]
        return list(zip(sizes, sizes[1:], strict=False))


class Timing(NamedTuple):
    """Seconds."""

    wall: float
    processor: float


class Contender(Protocol):
    description: str

    def train(self, epochs: int) -> Timing:
        """Trains on from where the last call ended."""

    def training_error(self) -> float:
        """Shows that the contenders solve the same problem, though each draws its own random numbers."""


def load_dataset(name: str) -> tuple[np.ndarray, np.ndarray]:
    rows = TRAINING_ROWS[name]
    with h5py.File(ROOT / "data" / f"{name}.h5", "r") as file:
        return file["observations"][:rows], file["actions"][:rows]


def made_up_table(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Normal inputs, and two smooth targets with some noise."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(rows, columns))
    targets = np.sin(inputs @ random.normal(size=(columns, 2)) / np.sqrt(columns))
    return inputs.astype(np.float32), (targets + 0.1 * random.normal(size=targets.shape)).astype(np.float32)


def parse_architecture(text: str) -> tuple[int, ...]:
    """'256x3' is three hidden layers of 256 units."""
    width, depth = (int(part) for part in text.split("x"))
    if width < 1 or depth < 1:
        raise ValueError(text)
    return (width,) * depth


def timed(work: Callable[[], object]) -> Timing:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - wall, time.process_time() - processor)
