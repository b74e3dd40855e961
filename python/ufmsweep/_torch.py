"""A model as PyTorch's modules. They repeat _compute.py in a form that can be trained and scripted."""

import dataclasses
import math

import numpy as np
import torch
from torch import nn

from ._compute import LARGEST_LOGARITHM
from ._file import ModelFile
from ._network import Embedding, Network
from ._schema import Features

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU, "gelu": nn.GELU, "tanh": nn.Tanh}


def linear(weight: np.ndarray, bias: np.ndarray) -> nn.Module:
    layer = nn.utils.skip_init(nn.Linear, weight.shape[1], weight.shape[0])  # it draws no random numbers
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return layer


def register_arrays(module: nn.Module, source: Features | Network) -> None:
    for field in dataclasses.fields(source):
        if isinstance(value := getattr(source, field.name), np.ndarray):
            module.register_buffer(field.name, torch.tensor(value))


class FeatureMap(nn.Module):
    def __init__(self, features: Features) -> None:
        super().__init__()
        register_arrays(self, features)
        self.missing_count = len(features.missing)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        given = x.to(self.offset.dtype).index_select(-1, self.column)
        is_gap = given.isnan()
        for i in range(self.missing_count):
            is_gap = is_gap | (given == self.missing[i])
        known = torch.where(is_gap, self.offset, given)  # a NaN would spoil the gradient by the inputs
        values = (known - self.offset).float().to(known.dtype) + self.offset
        values = torch.where(self.is_cycle, torch.sin(values * self.speed + self.phase), values)
        values = torch.where(self.is_level, (known == self.code).to(known.dtype), values)
        values = torch.where(self.is_flag, is_gap.to(known.dtype), values)
        in_gap = torch.zeros_like(self.offset).masked_fill(~(self.is_cycle | self.is_level), math.nan)
        return torch.where(is_gap & ~self.is_flag, in_gap, values)


class PeriodicEmbedding(nn.Module):
    def __init__(self, embedding: Embedding) -> None:
        super().__init__()
        self.frequency = nn.Parameter(torch.tensor(embedding.frequency))
        self.phase = nn.Parameter(torch.tensor(embedding.phase))
        self.mix = nn.Parameter(torch.tensor(embedding.mix))
        self.embedded = embedding.mix.shape[-1]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        waves = torch.cos(2 * math.pi * self.frequency * x[..., : self.embedded].unsqueeze(-2) + self.phase)
        return torch.cat([(self.mix * waves.unsqueeze(-3)).sum(-2).flatten(-2), x], -1)


class Member(nn.Module):
    """`embedding` and `layers` are what was trained; the transforms around them are buffers."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        activation = ACTIVATIONS[network.activation]
        modules = [module for layer in network.layers for module in (linear(*layer), activation())]
        self.embedding = PeriodicEmbedding(network.embedding) if network.embedding else nn.Identity()
        self.layers = nn.Sequential(*modules[:-1])
        register_arrays(self, network)
        if network.target_inverse is None:
            self.register_buffer("target_inverse", torch.diag(self.target_scale))
        self.largest_logarithm = LARGEST_LOGARITHM  # a script cannot read globals

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        # The means stand before a minus, since torch.onnx.export drops a tiny c from `x + c` and `x - c`.
        z = (self.input_mean - torch.where(features.isnan(), self.input_fill, features)) / -self.input_scale
        edge = torch.where(
            z < self.input_low, self.input_low, torch.where(z > self.input_high, self.input_high, z)
        )
        beyond, reach = z - edge, self.input_reach
        inputs = edge + beyond * reach / torch.sqrt(
            beyond * beyond + (reach * reach).masked_fill(reach == 0, 1)
        )
        outputs = self.layers(self.embedding(inputs.to(self.layers[0].weight.dtype)))
        values = self.target_mean - outputs.to(z.dtype) @ -self.target_inverse.t()
        values = torch.where(self.target_logarithm, values.clamp(max=self.largest_logarithm).exp(), values)
        values = torch.where(values < self.target_least, self.target_least, values)
        return values.index_select(-1, self.output_of) * self.weight_of


class Ensemble(nn.Module):
    """Gives float64 for float64, and else float32."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__()
        self.features = FeatureMap(file.schema.features)
        self.members = nn.ModuleList(Member(network) for network in file.members)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        features = self.features(x)
        total = features.new_zeros(1)
        for member in self.members:
            total = total + member(features)
        return total if x.dtype == torch.float64 else total.float()
