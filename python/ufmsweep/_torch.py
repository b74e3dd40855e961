"""A model as PyTorch's modules."""

import numpy as np
import torch
from torch import nn

from ._network import Network

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU, "gelu": nn.GELU, "tanh": nn.Tanh}


def linear(weight: np.ndarray, bias: np.ndarray) -> nn.Module:
    layer = nn.utils.skip_init(nn.Linear, weight.shape[1], weight.shape[0])  # it draws no random numbers
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return layer


class Member(nn.Module):
    """`layers` is the trained Sequential; the transforms around it are buffers."""

    input_mean: torch.Tensor
    input_scale: torch.Tensor
    target_mean: torch.Tensor
    target_inverse: torch.Tensor
    positions: torch.Tensor  # of its targets

    def __init__(self, first_target: int, network: Network) -> None:
        super().__init__()
        activation = ACTIVATIONS[network.activation]
        modules = [module for layer in network.layers for module in (linear(*layer), activation())]
        self.layers = nn.Sequential(*modules[:-1])
        for name in ("input_mean", "input_scale", "target_mean", "target_inverse"):
            self.register_buffer(name, torch.tensor(getattr(network, name), dtype=torch.float32))
        self.register_buffer("positions", first_target + torch.arange(len(network.target_names)))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scaled = ((x - self.input_mean) / self.input_scale).to(self.input_mean.dtype)
        return self.layers(scaled) @ self.target_inverse.T + self.target_mean


class Ensemble(nn.Module):
    networks_by_target: torch.Tensor

    def __init__(self, members: list[tuple[int, Network]], networks_by_target: np.ndarray) -> None:
        super().__init__()
        self.members = nn.ModuleList(Member(*member) for member in members)
        self.register_buffer("networks_by_target", torch.tensor(networks_by_target, dtype=torch.float32))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        sums = self.networks_by_target.new_zeros(x.shape[:-1] + self.networks_by_target.shape)
        for member in self.members:
            sums = sums.index_add(-1, member.get_buffer("positions"), member(x))
        return sums / self.networks_by_target
