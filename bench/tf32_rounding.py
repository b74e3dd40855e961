#!/usr/bin/env python3
"""Estimates what tf32 does to the final errors, without a GPU.

JAX trains the jobs of precision.yaml twice from the same weights: in float32, and with both operands of every
product rounded to tf32's ten bits of fraction. Needs jax and h5py.
"""

from dataclasses import dataclass
from functools import partial

import h5py
import jax
import jax.numpy as jnp
import numpy as np
from peer_jax import Parameters, initial_parameters
from workload import ROOT, TRAINING_ROWS, Workload

FRACTION_BITS = {"fp32": 23, "tf32": 10}
STEPS, MOMENTUM, SEEDS, DECAYS = 40_000, 0.9, range(3), (1e-4, 1e-2)


@dataclass(frozen=True)
class Data:
    """Training and test rows. The targets are whitened, and `colour` turns errors back into their units."""

    inputs: tuple[np.ndarray, np.ndarray]
    targets: tuple[np.ndarray, np.ndarray]
    colour: np.ndarray


def load_whitened(name: str) -> Data:
    rows = TRAINING_ROWS[name]
    with h5py.File(ROOT / "data" / f"{name}.h5", "r") as file:
        inputs, targets = file["observations"][:], file["actions"][:]
    values, vectors = np.linalg.eigh(np.cov(targets[:rows].T, bias=True))
    colour = (vectors * np.sqrt(values) @ vectors.T).astype(np.float32)
    white = (targets - targets[:rows].mean(axis=0)) @ np.linalg.inv(colour)
    test = slice(-(rows // 5), None)
    return Data((inputs[:rows], inputs[test]), (white[:rows], white[test]), colour)


def rounded(bits: int, values: jax.Array) -> jax.Array:
    return jax.lax.reduce_precision(values, exponent_bits=8, mantissa_bits=bits)


def activations(bits: int, parameters: Parameters, inputs: jax.Array) -> list[jax.Array]:
    values = [inputs]
    for index, (weight, bias) in enumerate(parameters, 1):
        outputs = rounded(bits, values[-1]) @ rounded(bits, weight) + bias
        values.append(outputs if index == len(parameters) else jax.nn.relu(outputs))
    return values


def gradients(bits: int, parameters: Parameters, inputs: jax.Array, targets: jax.Array) -> Parameters:
    *values, predictions = activations(bits, parameters, inputs)
    deltas = (predictions - targets) / len(inputs)
    found: Parameters = []
    for (weight, _), below in zip(reversed(parameters), reversed(values), strict=True):
        found.insert(0, (rounded(bits, below).T @ rounded(bits, deltas), deltas.sum(axis=0)))
        deltas = rounded(bits, deltas) @ rounded(bits, weight).T * (below > 0)
    return found


def train(bits: int, workload: Workload, parameters: Parameters, orders: jax.Array) -> Parameters:
    """`orders` is [epochs][rows]. The rate follows the step schedule."""
    inputs, targets = jnp.asarray(workload.inputs), jnp.asarray(workload.targets)
    whole = workload.rows // workload.batch * workload.batch
    done = np.arange(len(orders)) / len(orders)
    rates = workload.rate * 0.1 ** ((done >= 0.5).astype(int) + (done >= 0.75))
    State = tuple[Parameters, Parameters]

    def step(rate: jax.Array, state: State, rows: jax.Array) -> tuple[State, None]:
        weights, velocity = state
        gradient = gradients(bits, weights, inputs[rows], targets[rows])
        velocity = jax.tree.map(
            lambda v, g, w: MOMENTUM * v + g + workload.decay * w, velocity, gradient, weights
        )
        return (jax.tree.map(lambda w, v: w - rate * v, weights, velocity), velocity), None

    def epoch(state: State, plan: tuple[jax.Array, jax.Array]) -> tuple[State, None]:
        rate, order = plan
        state, _ = jax.lax.scan(partial(step, rate), state, order[:whole].reshape(-1, workload.batch))
        return step(rate, state, order[whole:])

    start = parameters, jax.tree.map(jnp.zeros_like, parameters)
    return jax.lax.scan(epoch, start, (jnp.asarray(rates), orders))[0][0]


def final_errors(bits: int, data: Data, decay: float, seed: int) -> list[float]:
    workload = Workload(data.inputs[0], data.targets[0], (32, 32, 32), decay)
    random = np.random.default_rng(seed)
    start = initial_parameters(workload, random)
    rows = np.tile(np.arange(workload.rows, dtype=np.int32), (STEPS // workload.steps_per_epoch, 1))
    parameters = jax.jit(partial(train, bits, workload))(start, random.permuted(rows, axis=1))
    residuals = (
        (activations(bits, parameters, jnp.asarray(inputs))[-1] - targets) @ data.colour
        for inputs, targets in zip(data.inputs, data.targets, strict=True)
    )
    return [float((residual**2).sum(axis=1).mean()) for residual in residuals]


def main() -> None:
    print(f"{'data':10}{'decay':8}{'precision':10}{'training MSE':>14}{'test MSE':>14}")
    for name in ("reacher", "hopper"):
        data = load_whitened(name)
        for decay in DECAYS:
            for precision, bits in FRACTION_BITS.items():
                training, test = np.mean([final_errors(bits, data, decay, seed) for seed in SEEDS], axis=0)
                print(f"{name:10}{decay:<8g}{precision:10}{training:14.4g}{test:14.4g}", flush=True)


if __name__ == "__main__":
    main()
