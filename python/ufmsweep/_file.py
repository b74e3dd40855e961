"""A model's safetensors file: a whole answer, or one job's network."""

import json
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ._network import Network, read_network
from ._schema import Schema, schema_of_numbers

NEWEST_FORMAT = 3


def check_metadata(metadata: dict[str, str], name: object) -> None:
    if "job" not in metadata and "members" not in metadata:
        raise ValueError(f"{name} is not a model that ufmsweep has saved")
    if int(metadata["format_version"]) > NEWEST_FORMAT:
        raise ValueError(f"{name} has format version {metadata['format_version']}; use a newer package")
    if "image_size" in metadata or "members.0.image_size" in metadata:
        raise ValueError(
            "the model is a ResNet, and this package runs only MLPs; use `ufmsweep predict`, or load the "
            "file of `ufmsweep export --model ID` into torchvision's resnet18"
        )


class ModelFile:
    def __init__(self, content: bytes, name: object) -> None:
        """The name is for messages."""
        self.content = content
        try:
            self.tensors = safetensors.numpy.load(content)
        except SafetensorError as error:
            raise ValueError(f"{name} is damaged, or not a safetensors file: {error}") from None
        header_size = int.from_bytes(content[:8], "little")
        self._metadata: dict[str, str] = json.loads(content[8 : 8 + header_size]).get("__metadata__", {})
        check_metadata(self._metadata, name)
        try:
            self.schema = Schema(self._stored_schema())
            self.members = self._networks("members") or [self._network("")]
            self.noise = self._networks("noise")
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{name} is damaged: its metadata does not fit its tensors") from error

    def _stored_schema(self) -> dict[str, Any]:
        if "schema" in self._metadata:
            return json.loads(self._metadata["schema"])
        # Up to format version 2 a model had names, but no schema.
        return schema_of_numbers(
            *(json.loads(self._metadata[key]) for key in ("input_names", "target_names"))
        )

    def _network(self, prefix: str) -> Network:
        features, targets = len(self.schema.features.column), len(self.schema.targets)
        return read_network(self.tensors, self._metadata, prefix, features, targets)

    def _networks(self, key: str) -> list[Network]:
        return [self._network(f"{key}.{i}.") for i in range(int(self._metadata.get(key, 0)))]


def content_of_version_2_pickle(state: dict[str, Any]) -> bytes:
    """Release 0.2.0 pickled a model's attributes. Each target's networks had equal weights."""
    schema = schema_of_numbers(state["input_names"], state["target_names"])
    metadata = {"format_version": "3", "schema": json.dumps(schema), "members": str(len(state["members"]))}
    tensors: dict[str, np.ndarray] = {}
    firsts = [first for first, _ in state["members"]]
    for member, (first, network) in enumerate(state["members"]):
        prefix = f"members.{member}."
        for i, (weight, bias) in enumerate(network.layers):
            tensors |= {f"{prefix}{2 * i}.weight": weight, f"{prefix}{2 * i}.bias": bias}
        values = {
            key: vars(network)[key] for key in ("input_mean", "input_scale", "target_mean", "target_inverse")
        }
        values["weights"] = np.full(len(network.target_mean), 1 / firsts.count(first))
        texts = {"job": network.job, "activation": network.activation, "first_target": str(first)}
        texts |= {key: json.dumps(array.tolist()) for key, array in values.items()}
        metadata |= {prefix + key: text for key, text in texts.items()}
    return safetensors.numpy.save(tensors, metadata)
