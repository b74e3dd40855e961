"""The science in plain NumPy and float64, written apart from the program, to judge what it records."""

import json
import math

import numpy as np
from safetensors import safe_open


def load_model(path):
    """Returns the layers [(weight, bias), ...] and the transforms of a saved model."""
    with safe_open(path, "numpy") as file:
        count = len(file.keys()) // 2
        layers = [
            tuple(file.get_tensor(f"{2 * i}.{p}").astype(float) for p in ("weight", "bias"))
            for i in range(count)
        ]
        names = ("input_mean", "input_scale", "target_mean", "target_inverse")
        transforms = {name: np.array(json.loads(file.metadata()[name])) for name in names}
        return layers, transforms | {"activation": file.metadata().get("activation", "relu")}


ACTIVATIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "silu": lambda z: z / (1 + np.exp(-z)),
    "gelu": lambda z: z * (1 + np.vectorize(math.erf)(z / 2**0.5)) / 2,
    "tanh": np.tanh,
}


def slope(activation, z):
    return (
        (z > 0)
        if activation == "relu"
        else (ACTIVATIONS[activation](z + 1e-6) - ACTIVATIONS[activation](z - 1e-6)) / 2e-6
    )


def activations(layers, x, activation="relu"):
    values = [x]
    for i, (weight, bias) in enumerate(layers):
        z = values[-1] @ weight.T + bias
        values.append(z if i == len(layers) - 1 else ACTIVATIONS[activation](z))
    return values


def predict(layers, transforms, x):
    outputs = activations(
        layers, (x - transforms["input_mean"]) / transforms["input_scale"], transforms["activation"]
    )[-1]
    return outputs @ transforms["target_inverse"].T + transforms["target_mean"]


def gradients(layers, x, y, row):
    """Without weight decay, in the order weight, bias, weight, ..."""
    values = activations(layers, x, row["activation"])
    delta = (values[-1] - y) / len(x) / (y.shape[1] if row["loss"] == "mean" else 1)
    result = []
    for i in reversed(range(len(layers))):
        result[:0] = delta.T @ values[i], delta.sum(0)
        pulled = i == len(layers) - 1 and row["penalty"] == "features"
        delta = delta @ layers[i][0] + pulled * row["feature_decay"] * values[i] / len(x)
        if i > 0:
            delta = delta * slope(row["activation"], values[i - 1] @ layers[i - 1][0].T + layers[i - 1][1])
    return result


def rate_at(step, batches, row):
    epoch, epochs = step // batches, row["epochs"]
    factors = {
        "constant": 1,
        "step": 0.1 ** ((2 * epoch >= epochs) + (4 * epoch >= 3 * epochs)),
        "cosine": (1 + math.cos(math.pi * step / (batches * epochs))) / 2,
    }
    return row["learning_rate"] * factors[row["schedule"]] * min(1, (step + 1) / max(row["warmup"], 1))


def direction(value, gradient, decay, moments, step, row):
    first, second = moments
    if row["optimizer"] != "adamw":
        gradient = gradient + decay * value
    if row["optimizer"] == "sgd":
        first[...] = row["momentum"] * first + gradient
        return first
    first += (1 - row["beta1"]) * (gradient - first)
    second += (1 - row["beta2"]) * (gradient**2 - second)
    spread = np.sqrt(second / (1 - row["beta2"] ** (step + 1))) + row["epsilon"]
    return first / (1 - row["beta1"] ** (step + 1)) / spread + (row["optimizer"] == "adamw") * decay * value


def train_in_order(layers, x, y, row):
    """Training as an exported row describes it, visiting the rows in order."""
    layers = [[p.astype(float) for p in layer] for layer in layers]
    values = [p for layer in layers for p in layer]
    moments = [np.zeros((2, *p.shape)) for p in values]
    size = row["batch_size"]
    batches = math.ceil(len(x) / size)
    for step in range(row["epochs"] * batches):
        rows = slice(step % batches * size, (step % batches + 1) * size)
        found = gradients(layers, x[rows], y[rows], row)
        norm = math.sqrt(sum((g**2).sum() for g in found))
        clip = min(1, row["clip_norm"] / (norm + 1e-6)) if row["clip_norm"] else 1
        for i, value in enumerate(values):
            decay = row["weight_decay"] * (row["penalty"] == "weights" or i == len(values) - 2)
            value -= rate_at(step, batches, row) * direction(
                value, clip * found[i], decay, moments[i], step, row
            )
    return layers


def covariance(y):
    return np.atleast_2d(np.cov(y.T, bias=True))


def preprocess(y, kind):
    if kind == "none":
        return y
    values, vectors = np.linalg.eigh(covariance(y) if kind == "whiten" else np.diag(y.var(0)))
    return (y - y.mean(0)) @ (vectors / np.sqrt(values)) @ vectors.T


def ufm_mse(y, row):
    n = y.shape[1]
    c = row["weight_decay"] * row["feature_decay" if row["penalty"] == "features" else "weight_decay"]
    c *= n * n if row["loss"] == "mean" else 1
    if row["preprocessing"] == "none":
        return np.minimum(c, np.linalg.eigvalsh(covariance(y))).sum()
    if row["preprocessing"] == "whiten":
        return min(c, 1) * y.var(0).sum()
    values, vectors = np.linalg.eigh(covariance(y / y.std(0)))
    return np.minimum(c, values) @ (y.var(0) @ vectors**2)
