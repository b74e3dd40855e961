"""One member of a model: an MLP or a linear map, with its encoder and its weight for each target."""

import itertools
import json
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Embedding:
    """common/network/shape.h has the formula."""

    frequency: np.ndarray  # [waves, embedded inputs]
    phase: np.ndarray
    mix: np.ndarray  # [features, waves, embedded inputs]


@dataclass(frozen=True, eq=False)
class Network:
    """common/model/encoder.h says what the arrays of the inputs and the targets mean."""

    job: str | None  # ridge regression has none
    embedding: Embedding | None
    layers: list[tuple[np.ndarray, np.ndarray]]  # a weight [outputs, inputs] and a bias
    activation: str
    input_fill: np.ndarray
    input_mean: np.ndarray
    input_scale: np.ndarray
    input_low: np.ndarray
    input_high: np.ndarray
    input_reach: np.ndarray
    target_mean: np.ndarray
    target_scale: np.ndarray
    target_inverse: np.ndarray | None  # takes the place of the scales
    target_logarithm: np.ndarray
    target_least: np.ndarray
    # For each of the whole model's targets: one of its outputs, and that output's weight, which may be 0.
    output_of: np.ndarray
    weight_of: np.ndarray


def read_network(
    tensors: dict[str, np.ndarray], metadata: dict[str, str], prefix: str, features: int, targets: int
) -> Network:
    def numbers(key: str, count: int, default: float | np.ndarray) -> np.ndarray:
        stored = json.loads(metadata[prefix + key]) if prefix + key in metadata else [None] * count
        values = np.array(stored, np.float64).reshape(count)
        return np.where(np.isnan(values), default, values)

    names = (f"{prefix}{i}." for i in itertools.count(0, 2))  # the activations have the odd numbers
    layers = [
        (tensors[name + "weight"], tensors[name + "bias"])
        for name in itertools.takewhile(lambda name: name + "weight" in tensors, names)
    ]
    embedding = [tensors.get(f"{prefix}embedding.{name}") for name in ("frequency", "phase", "mix")]
    inverse = metadata.get(prefix + "target_inverse")
    outputs, first = len(layers[-1][1]), int(metadata.get(prefix + "first_target", 0))
    mean = numbers("input_mean", features, 0)
    return Network(
        job=metadata.get(prefix + "job"),
        embedding=None if embedding[0] is None else Embedding(*map(np.asarray, embedding)),
        layers=layers,
        activation=metadata.get(prefix + "activation", "relu"),
        input_fill=numbers("input_fill", features, mean),
        input_mean=mean,
        input_scale=numbers("input_scale", features, 1),
        input_low=numbers("input_low", features, -np.inf),
        input_high=numbers("input_high", features, np.inf),
        input_reach=numbers("input_reach", features, 0),
        target_mean=numbers("target_mean", outputs, 0),
        target_scale=numbers("target_scale", outputs, 1),
        target_inverse=None if inverse is None else np.array(json.loads(inverse), np.float64),
        target_logarithm=numbers("target_logarithm", outputs, 0) != 0,
        target_least=numbers("target_least", outputs, -np.inf),
        output_of=np.clip(np.arange(targets) - first, 0, outputs - 1),
        weight_of=np.pad(numbers("weights", outputs, 1), (first, targets - first - outputs)),
    )
