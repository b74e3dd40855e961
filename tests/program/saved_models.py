"""Saved models, read, written and evaluated with NumPy alone."""

import json
import struct

import numpy as np


class SavedModel:
    def __init__(self, path):
        content = path.read_bytes()
        (size,) = struct.unpack("<Q", content[:8])
        header = json.loads(content[8 : 8 + size])
        self.metadata = header.pop("__metadata__", {})
        tensors = {
            name: np.frombuffer(content[8 + size :][slice(*entry["data_offsets"])], "<f4").reshape(
                entry["shape"]
            )
            for name, entry in header.items()
        }
        self.layers = [
            (tensors[f"{i}.weight"].astype(float), tensors[f"{i}.bias"].astype(float))
            for i in range(0, len(tensors), 2)
        ]

    def transform(self, name, default):
        return np.array(json.loads(self.metadata[name])) if name in self.metadata else default

    def features(self, x):
        h = (x.astype(float) - self.transform("input_mean", 0)) / self.transform("input_scale", 1)
        for weight, bias in self.layers[:-1]:
            h = np.maximum(h @ weight.T + bias, 0)
        return h

    def predict(self, x):
        weight, bias = self.layers[-1]
        inverse = self.transform("target_inverse", np.eye(len(bias)))
        return (self.features(x) @ weight.T + bias) @ inverse.T + self.transform("target_mean", 0)


def write_bare_model(path, layers, **metadata):
    """Writes [(weight, bias), ...] as PyTorch would: with no transforms and no names."""
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for i, layer in enumerate(layers):
        for name, tensor in zip(("weight", "bias"), layer, strict=True):
            values = np.asarray(tensor, "<f4")
            offsets = [len(data), len(data) + values.nbytes]
            header[f"{2 * i}.{name}"] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
            data += values.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
