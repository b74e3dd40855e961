"""From a model's matrix to its predictions, in NumPy.

_onnx.py makes its graph by running these functions on a stand-in for the matrix, so they keep to the
operations that it knows, and never branch on the matrix's values.
"""

from collections.abc import Callable

import numpy as np

from ._network import Embedding, Network
from ._schema import Features

LARGEST_LOGARITHM = 88.0  # of what float32 holds


def gelu(x: np.ndarray) -> np.ndarray:
    """NumPy has no erf. This one is within 1.5e-7 (Abramowitz and Stegun, 7.1.26)."""
    z = np.abs(x) * 0.5**0.5
    t = 1 / (1 + 0.3275911 * z)
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return np.maximum(x, 0) - 0.5 * np.abs(x) * series * np.exp(-z * z)


def silu(x: np.ndarray) -> np.ndarray:
    half = 0.5 * x
    return half + half * np.tanh(half)  # no exponential to overflow


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "silu": silu,
    "gelu": gelu,
    "tanh": np.tanh,
}


def features_of(matrix: np.ndarray, features: Features) -> np.ndarray:
    """A number's feature is still NaN in a gap."""
    given = np.take(matrix, features.column, axis=1)
    for missing in features.missing:
        given = np.where(given == missing, np.nan, given)
    # Rounded as the training rows were.
    values = (given - features.offset).astype(np.float32).astype(np.float64) + features.offset
    if features.is_cycle.any():
        cycles = np.where(np.isnan(given), 0, np.sin(values * features.speed + features.phase))
        values = np.where(features.is_cycle, cycles, values)
    if features.is_level.any():
        values = np.where(features.is_level, (given == features.code).astype(np.float64), values)
    if features.is_flag.any():
        values = np.where(features.is_flag, np.isnan(given).astype(np.float64), values)
    return values


def inputs_of(features: np.ndarray, network: Network) -> np.ndarray:
    z = (
        np.where(np.isnan(features), network.input_fill, features) - network.input_mean
    ) / network.input_scale
    if not np.isfinite([network.input_low, network.input_high]).any():
        return z
    edge = np.minimum(np.maximum(z, network.input_low), network.input_high)
    beyond, reach = z - edge, network.input_reach
    return edge + beyond * reach / np.sqrt(beyond * beyond + np.where(reach > 0, reach * reach, 1))


def embed_into_layer(inputs: np.ndarray, embedding: Embedding, weight: np.ndarray) -> np.ndarray:
    """The embedding's mix is linear, so it is folded into the weight of the layer that follows."""
    features, waves, embedded = embedding.mix.shape
    of_features, of_inputs = np.hsplit(weight, [features * embedded])
    of_waves = np.einsum("oki,kwi->owi", of_features.reshape(-1, features, embedded), embedding.mix)
    repeated = np.take(inputs.astype(np.float32), np.tile(np.arange(embedded), waves), axis=1)
    cosines = np.cos(repeated * (2 * np.pi * embedding.frequency.ravel()) + embedding.phase.ravel())
    return cosines.astype(inputs.dtype) @ of_waves.reshape(len(weight), -1).T + inputs @ of_inputs.T


def outputs_of(inputs: np.ndarray, network: Network) -> np.ndarray:
    (weight, bias), *later = network.layers
    embedding = network.embedding
    values = (embed_into_layer(inputs, embedding, weight) if embedding else inputs @ weight.T) + bias
    for weight, bias in later:
        values = ACTIVATIONS[network.activation](values) @ weight.T + bias
    return values


def targets_of(outputs: np.ndarray, network: Network) -> np.ndarray:
    inverse = network.target_inverse
    values = (
        outputs * network.target_scale if inverse is None else outputs @ inverse.T
    ) + network.target_mean
    if network.target_logarithm.any():
        values = np.where(network.target_logarithm, np.exp(np.minimum(values, LARGEST_LOGARITHM)), values)
    return np.maximum(values, network.target_least)


def run_network(features: np.ndarray, network: Network, precision: type = np.float64) -> np.ndarray:
    """Gives a column for each of the whole model's targets, of which only those with a weight count.

    With layers in float64, a row's prediction does not depend on the rows that come with it.
    """
    outputs = outputs_of(inputs_of(features, network).astype(precision), network)
    return np.take(targets_of(outputs.astype(np.float64), network), network.output_of, axis=1)


def weighted_sum(features: np.ndarray, networks: list[Network], precision: type = np.float64) -> np.ndarray:
    first, *others = networks
    total = run_network(features, first, precision) * first.weight_of
    for network in others:
        total = total + run_network(features, network, precision) * network.weight_of
    return total
