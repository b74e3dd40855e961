"""JAX as a contender: all the epochs of a call are one compiled `scan`, on JAX's default device."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from workload import FEATURES, WAVES, Timing, Workload, timed

# Each layer's weight and bias. An embedding comes first, as its frequencies and phases, and its mix.
Layer = tuple[jax.Array, jax.Array]
Parameters = list[Layer]


ACTIVATIONS = {"relu": jax.nn.relu, "silu": jax.nn.silu}
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class State(NamedTuple):
    parameters: Parameters
    adam: tuple[Parameters, Parameters, jax.Array] | None  # the moments, and the count of steps


def initial_parameters(workload: Workload, random: np.random.Generator) -> Parameters:
    def draw(fan_in: int, *shape: int) -> jax.Array:
        return jnp.asarray(random.uniform(-1, 1, shape) / np.sqrt(fan_in), jnp.float32)

    layers = [(draw(inputs, inputs, outputs), draw(inputs, outputs)) for inputs, outputs in workload.layers]
    if not workload.embedded:
        return layers
    shape = (WAVES, workload.embedded)
    waves = jnp.asarray([random.normal(size=shape), random.uniform(-np.pi, np.pi, shape)], jnp.float32)
    return [(waves, draw(WAVES, FEATURES, *shape)), *layers]


def initial_state(workload: Workload, random: np.random.Generator) -> State:
    parameters = initial_parameters(workload, random)
    first, second = (jax.tree.map(jnp.zeros_like, parameters) for _ in range(2))
    return State(parameters, None if workload.optimizer == "sgd" else (first, second, jnp.zeros(())))


def muon_direction(velocity: Layer, gradient: Layer) -> Layer:
    x = jnp.vstack([0.95 * v + 0.05 * g for v, g in zip(velocity, gradient, strict=True)])
    tall = x.shape[0] > x.shape[1]
    x = (x.T if tall else x) / jnp.maximum(jnp.linalg.norm(x), 1e-7)
    for _ in range(5):
        square = x @ x.T
        x = 3.4445 * x + (-4.775 * square + 2.0315 * (square @ square)) @ x
    x = 0.2 * max(x.shape) ** 0.5 * (x.T if tall else x)
    return x[:-1], x[-1]


def update(workload: Workload, state: State, gradients: Parameters) -> State:
    directions, adam = gradients, state.adam
    if adam:
        first = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, adam[0], gradients)
        second = jax.tree.map(lambda v, g: BETA2 * v + (1 - BETA2) * g * g, adam[1], gradients)
        count = adam[2] + 1
        scales = 1 / (1 - BETA1**count), 1 / (1 - BETA2**count)
        directions = jax.tree.map(
            lambda m, v: scales[0] * m / (jnp.sqrt(scales[1] * v) + EPSILON), first, second
        )
        if workload.optimizer == "muon":  # the compiler drops what this makes idle
            for i in range(1 if workload.embedded else 0, len(gradients) - 1):
                first[i] = jax.tree.map(lambda v, g: 0.95 * v + 0.05 * g, adam[0][i], gradients[i])
                second[i] = adam[1][i]
                directions[i] = muon_direction(first[i], gradients[i])
        adam = first, second, count
    return State(
        jax.tree.map(lambda p, d: p - workload.rate * (d + workload.decay * p), state.parameters, directions),
        adam,
    )


def embed(embedding: Layer, inputs: jax.Array) -> jax.Array:
    (frequency, phase), mix = embedding
    waves = jnp.cos(2 * np.pi * frequency * inputs[:, None, : mix.shape[-1]] + phase)
    return jnp.hstack([jnp.einsum("kwi,nwi->nki", mix, waves).reshape(len(inputs), -1), inputs])


def squared_error(
    workload: Workload, parameters: Parameters, inputs: jax.Array, targets: jax.Array
) -> jax.Array:
    values = inputs
    if workload.embedded:
        values, parameters = embed(parameters[0], inputs), parameters[1:]
    for weight, bias in parameters[:-1]:
        values = ACTIVATIONS[workload.activation](values @ weight + bias)
    weight, bias = parameters[-1]
    return jnp.sum((values @ weight + bias - targets) ** 2) / len(inputs)


def train_epochs(
    workload: Workload, state: State, inputs: jax.Array, targets: jax.Array, orders: jax.Array
) -> State:
    """`orders` is [epochs][rows]."""

    def step(state: State, rows: jax.Array) -> tuple[State, None]:
        batch = [array.at[rows].get(mode="promise_in_bounds") for array in (inputs, targets)]
        gradients = jax.grad(lambda p: squared_error(workload, p, *batch) / 2)(state.parameters)
        return update(workload, state, gradients), None

    def epoch(state: State, order: jax.Array) -> tuple[State, None]:
        whole = workload.rows // workload.batch * workload.batch
        state, _ = jax.lax.scan(step, state, order[:whole].reshape(-1, workload.batch))
        return step(state, order[whole:]) if whole < workload.rows else (state, None)

    return jax.lax.scan(epoch, state, orders)[0]


class JaxPeer:
    """The first call with a number of epochs compiles for it."""

    description = f"JAX {jax.__version__} (jit and scan)"

    def __init__(self, workload: Workload) -> None:
        self._random = np.random.default_rng(0)
        self._rows = np.arange(workload.rows, dtype=np.uint32)
        self._data = jnp.asarray(workload.inputs), jnp.asarray(workload.targets)
        self._squared_error = jax.jit(partial(squared_error, workload))
        self._state = initial_state(workload, self._random)
        self._train_epochs = jax.jit(partial(train_epochs, workload), donate_argnums=0)

    def _train(self, epochs: int) -> None:
        # NumPy shuffles: jax.random.permutation sorts, which on a CPU would dominate a narrow network's step.
        orders = self._random.permuted(np.tile(self._rows, (epochs, 1)), axis=1)
        self._state = jax.block_until_ready(self._train_epochs(self._state, *self._data, orders))

    def train(self, epochs: int) -> Timing:
        return timed(partial(self._train, epochs))

    def training_error(self) -> float:
        return float(self._squared_error(self._state.parameters, *self._data))
