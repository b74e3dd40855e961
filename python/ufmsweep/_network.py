"""One trained MLP with its transforms, in NumPy."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

NEWEST_FORMAT = 3


def gelu(x: np.ndarray) -> np.ndarray:
    """NumPy has no erf. This one is within 1.5e-7 (Abramowitz and Stegun, 7.1.26)."""
    z = np.abs(x) * 0.5**0.5
    t = 1 / (1 + 0.3275911 * z)
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return np.maximum(x, 0) - 0.5 * np.abs(x) * series * np.exp(-z * z)


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: 0.5 * x * (1 + np.tanh(0.5 * x)),  # no exponential to overflow
    "gelu": gelu,
    "tanh": np.tanh,
}


@dataclass(frozen=True, eq=False)
class Network:
    job: str
    layers: list[tuple[np.ndarray, np.ndarray]]  # a weight [outputs, inputs] and a bias
    activation: str
    input_names: list[str]
    target_names: list[str]
    input_mean: np.ndarray
    input_scale: np.ndarray
    target_mean: np.ndarray
    target_inverse: np.ndarray

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        values = ((inputs - self.input_mean) / self.input_scale).astype(np.float32)
        for weight, bias in self.layers[:-1]:
            values = ACTIVATIONS[self.activation](values @ weight.T + bias)
        weight, bias = self.layers[-1]
        return (values @ weight.T + bias) @ self.target_inverse.T + self.target_mean


def check_metadata(metadata: dict[str, str], path: Path) -> None:
    if "job" not in metadata:
        raise ValueError(f"{path} is not a model that ufmsweep has saved")
    if int(metadata["format_version"]) > NEWEST_FORMAT:
        raise ValueError(f"{path} has format version {metadata['format_version']}; use a newer package")
    if "image_size" in metadata:
        raise ValueError(
            f"job {metadata['job']} is a ResNet, and this package runs only MLPs; use `ufmsweep predict`, or "
            "load the file of `ufmsweep export --model` into torchvision's resnet18"
        )


def read_network(path: Path) -> Network:
    try:
        opened = safe_open(path, "np")
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged, or not a safetensors file: {error}") from None
    with opened as file:
        metadata = file.metadata() or {}
        check_metadata(metadata, path)
        numbers = range(0, len(file.keys()), 2)  # the activations have the odd ones
        layers = [(file.get_tensor(f"{i}.weight"), file.get_tensor(f"{i}.bias")) for i in numbers]
    names = (json.loads(metadata[key]) for key in ("input_names", "target_names"))
    transforms = (
        np.array(json.loads(metadata[key]), np.float64)
        for key in ("input_mean", "input_scale", "target_mean", "target_inverse")
    )
    return Network(metadata["job"], layers, metadata.get("activation", "relu"), *names, *transforms)
