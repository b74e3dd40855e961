"""Writes pytorch_cases.c: a small pack, and its weights after 40 steps of PyTorch's SGD in float64.

Usage: python tests/worker/engine/make_pytorch_cases.py > tests/worker/engine/pytorch_cases.c

The random streams are written out again here, so these values also pin the initial weights and the row order.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch

WIDTHS, INPUTS, ROWS, BATCH, EPOCHS = (13, 7), 5, 37, 10, 10
WEIGHTS, EPOCH_ORDER, SELF_TEST = 1, 2, 4
MASK_64, MASK_32 = 2**64 - 1, 2**32 - 1


@dataclass
class Member:
    outputs: int
    seed: int
    shuffle: bool = True
    learning_rate: float = 0.05
    momentum: float = 0
    weight_decay: float = 0.01
    feature_decay: float = 0
    schedule: str = "SCHEDULE_CONSTANT"
    loss: str = "LOSS_SUM"
    penalty: str = "PENALTY_WEIGHTS"


MEMBERS = [
    Member(3, seed=0),
    Member(2, seed=1, momentum=0.9, loss="LOSS_MEAN", schedule="SCHEDULE_STEP"),
    Member(1, seed=2, shuffle=False, penalty="PENALTY_FEATURES", feature_decay=0.05),
    Member(3, seed=3, momentum=0.5, loss="LOSS_MEAN", penalty="PENALTY_FEATURES", feature_decay=0.2),
]


def single(value: float) -> float:
    return float(np.float32(value))


def random_bits(key: int, counter: int) -> int:
    x = (key + (counter + 1) * 0x9E3779B97F4A7C15) & MASK_64
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & MASK_64
    x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & MASK_64
    return x ^ (x >> 31)


def random_key(seed: int, purpose: int, stream: int) -> int:
    return random_bits(random_bits(random_bits(0, seed), purpose), stream)


def draw(seed: int, purpose: int, stream: int, *shape: int) -> torch.Tensor:
    key = random_key(seed, purpose, stream)
    values = [(random_bits(key, i) >> 40) / 2**23 - 1 for i in range(math.prod(shape))]
    return torch.tensor(values, dtype=torch.float32).reshape(shape)


def epoch_order(seed: int, epoch: int) -> list[int]:
    keys = [random_bits(random_key(seed, EPOCH_ORDER, epoch), i) >> 32 for i in range(6)]
    bits = max(6, (ROWS - 1).bit_length())
    low_bits, high_bits = bits // 2, bits - bits // 2

    def mix(half: int, key: int, width: int) -> int:
        x = ((half + key) * 0x9E3779B1) & MASK_32
        return (((x ^ (x >> 15)) * 0x85EBCA6B) & MASK_32) >> (32 - width)

    def row_at(position: int) -> int:
        high, low = divmod(position, 2**low_bits)
        for i in range(0, 6, 2):
            high ^= mix(low, keys[i], high_bits)
            low ^= mix(high, keys[i + 1], low_bits)
        row = high << low_bits | low
        return row if row < ROWS else row_at(row)

    return [row_at(position) for position in range(ROWS)]


def build_network(member: Member) -> torch.nn.Sequential:
    sizes = [INPUTS, *WIDTHS, member.outputs]
    layers: list[torch.nn.Module] = []
    for i, (inputs, outputs) in enumerate(zip(sizes, sizes[1:], strict=False)):
        layer = torch.nn.Linear(inputs, outputs)
        bound = single(1 / math.sqrt(inputs))
        layer.weight.data = bound * draw(member.seed, WEIGHTS, 2 * i, outputs, inputs)
        layer.bias.data = bound * draw(member.seed, WEIGHTS, 2 * i + 1, outputs)
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1]).double()


def batch_loss(
    member: Member, network: torch.nn.Sequential, x: torch.Tensor, y: torch.Tensor
) -> torch.Tensor:
    *body, head = network
    features = torch.nn.Sequential(*body)(x)
    loss = (head(features) - y).square().sum() / (2 * len(x))
    if member.loss == "LOSS_MEAN":
        loss = loss / member.outputs
    if member.penalty == "PENALTY_FEATURES":
        loss = loss + single(member.feature_decay) * features.square().sum() / (2 * len(x))
        loss = loss + single(member.weight_decay) * head.get_parameter("weight").square().sum() / 2
    return loss


def train(member: Member) -> list[float]:
    x = draw(0, SELF_TEST, 0, ROWS, INPUTS)
    y = draw(member.seed, SELF_TEST, 2, ROWS, member.outputs) + x[:, : member.outputs]
    network = build_network(member)
    optimiser = torch.optim.SGD(
        network.parameters(),
        lr=single(member.learning_rate),
        momentum=single(member.momentum),
        weight_decay=single(member.weight_decay) if member.penalty == "PENALTY_WEIGHTS" else 0,
    )
    drops = [math.ceil(EPOCHS / 2), math.ceil(3 * EPOCHS / 4)] if member.schedule == "SCHEDULE_STEP" else []
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, drops, gamma=0.1)
    for epoch in range(EPOCHS):
        order = epoch_order(member.seed, epoch) if member.shuffle else list(range(ROWS))
        for rows in torch.tensor(order).split(BATCH):
            optimiser.zero_grad()
            batch_loss(member, network, x[rows].double(), y[rows].double()).backward()
            optimiser.step()
        schedule.step()
    return torch.nn.utils.parameters_to_vector(network.parameters()).tolist()


def c_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value}f" if isinstance(value, float) else str(value)


def main() -> None:
    print(f"// Written by make_pytorch_cases.py with PyTorch {torch.__version__}. Do not edit.")
    print('#include "tests/worker/engine/pytorch_cases.h"\n\n// clang-format off')
    print("const Recipe pytorch_recipe = {")
    widths = ", ".join(map(str, WIDTHS))
    print(f"    .spec = {{.architecture = {{{len(WIDTHS)}, {{{widths}}}, ARCHITECTURE_MLP}},", end=" ")
    print(f".input_count = {INPUTS}, .rows = {{{ROWS}}}, .batch_size = {BATCH},")
    print(f"             .epochs = {EPOCHS}, .member_count = {len(MEMBERS)}}},\n    .members = {{")
    for member in MEMBERS:
        fields = [f".{name} = {c_value(value)}" for name, value in vars(member).items()]
        print(f"        {{{', '.join(fields[:5])},\n         {', '.join(fields[5:8])},")
        print(f"         {', '.join(fields[8:])}}},")
    print("    },\n};\n\nconst double *const pytorch_weights[] = {")
    for member in MEMBERS:
        weights = train(member)
        print("    (const double[]){")
        for first in range(0, len(weights), 7):
            print("       ", " ".join(f"{weight:.9f}," for weight in weights[first : first + 7]))
        print("    },")
    print("};")


if __name__ == "__main__":
    main()
