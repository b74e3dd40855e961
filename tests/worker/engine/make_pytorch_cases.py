"""Writes pytorch_cases.c: some small packs, and their weights after PyTorch has trained them in float64.

Usage: python tests/worker/engine/make_pytorch_cases.py > tests/worker/engine/pytorch_cases.c

The random streams are written out again here, so these values also pin the initial weights and the row order.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

INPUTS, ROWS, BATCH = 5, 37, 10
EPOCH_STEPS = math.ceil(ROWS / BATCH)
WEIGHTS, EPOCH_ORDER, SELF_TEST = 1, 2, 4
MASK_64, MASK_32 = 2**64 - 1, 2**32 - 1
OPTIMIZERS = {
    "SGD": torch.optim.SGD,
    "ADAM": torch.optim.Adam,
    "ADAMW": torch.optim.AdamW,
    "MUON": torch.optim.AdamW,
}
ACTIVATIONS = {"RELU": torch.nn.ReLU, "SILU": torch.nn.SiLU, "GELU": torch.nn.GELU, "TANH": torch.nn.Tanh}
WAVES, FEATURES, FIRST_EMBEDDING_STREAM = 8, 4, 130
GAP_STREAM, ROW_WEIGHT_STREAM = 8, 11
DOUBLES = ("beta1", "beta2", "epsilon")


@dataclass
class Member:
    outputs: int
    seed: int
    shuffle: bool = True
    learning_rate: float = 0.05
    momentum: float = 0
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    clip_norm: float = 0
    weight_decay: float = 0.01
    feature_decay: float = 0
    schedule: str = "SCHEDULE_CONSTANT"
    warmup: int = 0
    loss: str = "LOSS_SUM"
    penalty: str = "PENALTY_WEIGHTS"


@dataclass
class Pack:
    widths: tuple[int, ...]
    epochs: int
    members: list[Member]
    optimizer: str = "SGD"
    activation: str = "RELU"
    embedded: int = 0
    incomplete: bool = False


SGD_PACK = Pack(
    (13, 7),
    10,
    [
        Member(3, seed=0),
        Member(2, seed=1, momentum=0.9, loss="LOSS_MEAN", schedule="SCHEDULE_STEP"),
        Member(1, seed=2, shuffle=False, penalty="PENALTY_FEATURES", feature_decay=0.05),
        Member(3, seed=3, momentum=0.5, loss="LOSS_MEAN", penalty="PENALTY_FEATURES", feature_decay=0.2),
    ],
)
VARIED_PACK = Pack(
    (5, 3),
    3,
    [
        Member(2, seed=4, weight_decay=0.1, schedule="SCHEDULE_COSINE"),
        Member(
            1,
            seed=6,
            momentum=0.8,
            beta1=0.7,
            beta2=0.9,
            epsilon=0.01,
            clip_norm=0.3,
            weight_decay=0.2,
            warmup=5,
            penalty="PENALTY_FEATURES",
            feature_decay=0.1,
        ),
    ],
)
INCOMPLETE_PACK = replace(
    VARIED_PACK, members=[VARIED_PACK.members[0], Member(3, seed=5, loss="LOSS_MEAN")], incomplete=True
)
EMBEDDED_PACK = replace(VARIED_PACK, embedded=2, incomplete=True)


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


class PeriodicEmbedding(torch.nn.Module):
    def __init__(self, embedded: int, seed: int) -> None:
        super().__init__()
        stream = FIRST_EMBEDDING_STREAM
        frequency = draw(seed, WEIGHTS, stream, WAVES, embedded, 12).double().sum(-1) / 2
        self.frequency = torch.nn.Parameter(frequency.float())
        self.phase = torch.nn.Parameter(single(math.pi) * draw(seed, WEIGHTS, stream + 1, WAVES, embedded))
        mix = draw(seed, WEIGHTS, stream + 2, FEATURES, WAVES, embedded)
        self.mix = torch.nn.Parameter(single(1 / math.sqrt(WAVES)) * mix)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        embedded = x[:, None, : self.frequency.shape[1]]
        waves = torch.cos(2 * math.pi * self.frequency * embedded + self.phase)
        return torch.cat([torch.einsum("kwi,nwi->nki", self.mix, waves).flatten(1), x], dim=1)


class Muon(torch.optim.Optimizer):
    """A group is a layer. torch.optim.Muon will not do: it takes no bias, and rounds to bfloat16."""

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            weight, bias = group["params"]
            gradient = torch.column_stack([weight.grad, bias.grad])
            velocity = self.state[weight].setdefault("velocity", torch.zeros_like(gradient))
            x = gradient.lerp(velocity.lerp_(gradient, 0.05), 0.95)
            x = x / x.norm().clamp(min=1e-7)
            for _ in range(5):
                square = x @ x.T
                x = 3.4445 * x + (-4.775 * square + 2.0315 * square @ square) @ x
            x = 0.2 * math.sqrt(max(x.shape)) * x
            for values, direction in ((weight, x[:, :-1]), (bias, x[:, -1])):
                values -= group["lr"] * (direction + group["weight_decay"] * values)


def build_network(pack: Pack, member: Member) -> torch.nn.Sequential:
    sizes = [FEATURES * pack.embedded + INPUTS, *pack.widths, member.outputs]
    layers: list[torch.nn.Module] = [PeriodicEmbedding(pack.embedded, member.seed)] if pack.embedded else []
    for i, (inputs, outputs) in enumerate(zip(sizes, sizes[1:], strict=False)):
        layer = torch.nn.Linear(inputs, outputs)
        bound = single(1 / math.sqrt(inputs))
        layer.weight.data = bound * draw(member.seed, WEIGHTS, 2 * i, outputs, inputs)
        layer.bias.data = bound * draw(member.seed, WEIGHTS, 2 * i + 1, outputs)
        layers += [layer, ACTIVATIONS[pack.activation]()]
    return torch.nn.Sequential(*layers[:-1]).double()


def batch_loss(
    member: Member, network: torch.nn.Sequential, x: torch.Tensor, y: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    *body, head = network
    features = torch.nn.Sequential(*body)(x)
    known = ~y.isnan()
    loss = (weights.expand_as(y)[known] * (head(features)[known] - y[known]).square()).sum() / (2 * len(x))
    if member.loss == "LOSS_MEAN":
        loss = loss / member.outputs
    if member.penalty == "PENALTY_FEATURES":
        loss = loss + single(member.feature_decay) * features.square().sum() / (2 * len(x))
    return loss


def build_optimizers(pack: Pack, member: Member, network: torch.nn.Sequential) -> list[torch.optim.Optimizer]:
    *others, head, bias = network.parameters()
    rate, decay = single(member.learning_rate), single(member.weight_decay)
    other_decay = decay if member.penalty == "PENALTY_WEIGHTS" else 0
    optimizers: list[torch.optim.Optimizer] = []
    if pack.optimizer == "MUON":
        hidden = [
            {"params": layer.parameters()} for layer in network[:-1] if isinstance(layer, torch.nn.Linear)
        ]
        optimizers.append(Muon(hidden, {"lr": rate, "weight_decay": other_decay}))
        others = others[: -2 * len(hidden)]
    groups = [
        {"params": [head], "weight_decay": decay},
        {"params": [*others, bias], "weight_decay": other_decay},
    ]
    adam = {"betas": (member.beta1, member.beta2), "eps": member.epsilon}
    own = {"momentum": single(member.momentum)} if pack.optimizer == "SGD" else adam
    return [*optimizers, OPTIMIZERS[pack.optimizer](groups, lr=rate, **own)]


def rate_factor(pack: Pack, member: Member) -> Callable[[int], float]:
    def factor(step: int) -> float:
        drops = sum(step // EPOCH_STEPS >= share * pack.epochs for share in (0.5, 0.75))
        cosine = (1 + math.cos(math.pi * step / (pack.epochs * EPOCH_STEPS))) / 2
        schedules = {"SCHEDULE_CONSTANT": 1, "SCHEDULE_STEP": 0.1**drops, "SCHEDULE_COSINE": cosine}
        return schedules[member.schedule] * min(1, (step + 1) / max(member.warmup, 1))

    return factor


def train(pack: Pack, member: Member) -> list[float]:
    x = draw(0, SELF_TEST, 0, ROWS, INPUTS)
    y = draw(member.seed, SELF_TEST, 2, ROWS, member.outputs) + x[:, : member.outputs]
    weights = torch.ones(ROWS, 1)
    if pack.incomplete:
        y[draw(member.seed, SELF_TEST, GAP_STREAM, ROWS, member.outputs) > 0.4] = math.nan
        if member.seed % 2 == 0:
            weights += draw(member.seed, SELF_TEST, ROW_WEIGHT_STREAM, ROWS, 1)
    network = build_network(pack, member)
    optimizers = build_optimizers(pack, member, network)
    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate_factor(pack, member)) for each in optimizers]
    clipped = set()
    for epoch in range(pack.epochs):
        order = epoch_order(member.seed, epoch) if member.shuffle else list(range(ROWS))
        for rows in torch.tensor(order).split(BATCH):
            network.zero_grad()
            batch_loss(member, network, *(data[rows].double() for data in (x, y, weights))).backward()
            if member.clip_norm:
                norm = torch.nn.utils.clip_grad_norm_(network.parameters(), single(member.clip_norm))
                clipped.add(bool(norm > member.clip_norm))
            for stepper in (*optimizers, *schedules):
                stepper.step()
    assert len(clipped) != 1, "clip_norm should act on some steps and not on others"
    return torch.nn.utils.parameters_to_vector(network.parameters()).tolist()


def c_value(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value}f" if isinstance(value, float) and name not in DOUBLES else str(value)


def print_recipe(name: str, pack: Pack) -> None:
    widths = ", ".join(map(str, pack.widths))
    print(f"const Recipe {name} = {{")
    print(f"    .spec = {{.architecture = {{{len(pack.widths)}, {{{widths}}}, ARCHITECTURE_MLP}},", end=" ")
    print(f".input_count = {INPUTS}, .rows = {{{ROWS}}}, .batch_size = {BATCH},")
    print(f"             .epochs = {pack.epochs}, .member_count = {len(pack.members)},", end=" ")
    print(f".embedded = {pack.embedded}}},")
    print(f"    .incomplete = {c_value('incomplete', pack.incomplete)},\n    .members = {{")
    for member in pack.members:
        fields = [f".{name} = {c_value(name, value)}" for name, value in vars(member).items()]
        lines = [", ".join(fields[first : first + 5]) for first in range(0, len(fields), 5)]
        print("        {" + ",\n         ".join(lines) + "},")
    print("    },\n};\n")


def print_weights(pack: Pack) -> None:
    for member in pack.members:
        weights = train(pack, member)
        print("    (const double[]){")
        for first in range(0, len(weights), 7):
            print("       ", " ".join(f"{weight:.9f}," for weight in weights[first : first + 7]))
        print("    },")


def print_variant(name: str, pack: Pack, optimizer: str, activation: str) -> None:
    print(f"  {{&{name}, OPTIMIZER_{optimizer}, ACTIVATION_{activation}, {{")
    print_weights(replace(pack, optimizer=optimizer, activation=activation))
    print("  }},")


def main() -> None:
    print(f"// Written by make_pytorch_cases.py with PyTorch {torch.__version__}. Do not edit.")
    print('#include "tests/worker/engine/pytorch_cases.h"\n\n// clang-format off')
    print_recipe("pytorch_recipe", SGD_PACK)
    print_recipe("pytorch_varied_recipe", VARIED_PACK)
    print_recipe("pytorch_incomplete_recipe", INCOMPLETE_PACK)
    print_recipe("pytorch_embedded_recipe", EMBEDDED_PACK)
    print("const double *const pytorch_weights[] = {")
    print_weights(SGD_PACK)
    print("};\n\nconst PytorchVariant pytorch_variants[] = {")
    for optimizer in OPTIMIZERS:
        for activation in ACTIVATIONS:
            print_variant("pytorch_varied_recipe", VARIED_PACK, optimizer, activation)
    print_variant("pytorch_incomplete_recipe", INCOMPLETE_PACK, "ADAMW", "SILU")
    print_variant("pytorch_embedded_recipe", EMBEDDED_PACK, "SGD", "RELU")
    print_variant("pytorch_embedded_recipe", EMBEDDED_PACK, "MUON", "SILU")
    print("};\n\nconst int pytorch_variant_count = COUNT_OF(pytorch_variants);")


if __name__ == "__main__":
    main()
