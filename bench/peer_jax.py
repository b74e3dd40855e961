"""JAX as a contender: all the epochs of a call are one compiled `scan`, on JAX's default device."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from workload import Timing, Workload, timed

Parameters = list[tuple[jax.Array, jax.Array]]


ACTIVATIONS = {"relu": jax.nn.relu, "silu": jax.nn.silu}
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class State(NamedTuple):
    parameters: Parameters
    adam: tuple[Parameters, Parameters, jax.Array] | None  # the moments, and the count of steps


def initial_parameters(workload: Workload, random: np.random.Generator) -> Parameters:
    def draw(fan_in: int, *shape: int) -> jax.Array:
        return jnp.asarray(random.uniform(-1, 1, shape) / np.sqrt(fan_in), jnp.float32)

    return [(draw(inputs, inputs, outputs), draw(inputs, outputs)) for inputs, outputs in workload.layers]


def initial_state(workload: Workload, random: np.random.Generator) -> State:
    parameters = initial_parameters(workload, random)
    first, second = (jax.tree.map(jnp.zeros_like, parameters) for _ in range(2))
    return State(parameters, None if workload.optimizer == "sgd" else (first, second, jnp.zeros(())))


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
        adam = first, second, count
    return State(
        jax.tree.map(lambda p, d: p - workload.rate * (d + workload.decay * p), state.parameters, directions),
        adam,
    )


def squared_error(
    workload: Workload, parameters: Parameters, inputs: jax.Array, targets: jax.Array
) -> jax.Array:
    values = inputs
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
