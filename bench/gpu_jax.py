"""JAX for a pack: `vmap` over the networks, around one compiled `scan` of all the epochs."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from peer_jax import initial_state, squared_error, train_epochs
from workload import Timing, Workload, timed

MATMUL_PRECISIONS = {"fp32": "highest", "tf32": "tensorfloat32", "bf16": "BF16_BF16_F32"}


class BatchedJaxPeer:
    """The first call with a number of epochs compiles for it."""

    description = f"JAX {jax.__version__} (vmap and scan)"

    def __init__(self, workload: Workload, members: int) -> None:
        self._workload, self._members = workload, members
        self._random = np.random.default_rng(0)
        self._data = jnp.asarray(workload.inputs), jnp.asarray(workload.targets)
        networks = [initial_state(workload, self._random) for _ in range(members)]
        self._state = jax.tree.map(lambda *arrays: jnp.asarray(np.stack(arrays)), *networks)
        train_pack = jax.vmap(partial(train_epochs, workload), in_axes=(0, None, None, 0))
        self._train_pack = jax.jit(train_pack, donate_argnums=0)

    def _train(self, orders: jax.Array) -> None:
        with jax.default_matmul_precision(MATMUL_PRECISIONS[self._workload.precision]):
            self._state = jax.block_until_ready(self._train_pack(self._state, *self._data, orders))

    def train(self, epochs: int) -> Timing:
        """The shuffling is not timed."""
        rows = np.tile(np.arange(self._workload.rows, dtype=np.uint32), (self._members, epochs, 1))
        orders = jnp.asarray(self._random.permuted(rows, axis=2)).block_until_ready()
        return timed(partial(self._train, orders))

    def training_error(self) -> float:
        errors = jax.jit(jax.vmap(partial(squared_error, self._workload), in_axes=(0, None, None)))(
            self._state.parameters, *self._data
        )
        return float(errors.mean())
