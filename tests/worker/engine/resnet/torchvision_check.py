"""Sets the engine's ResNet-18 beside torchvision's in float64. It is not among the default tests.

steps       compares every parameter and running statistic after two steps, and the evaluation after them
pretrained  compares the predictions of timm/resnet18.a1_in1k, which it downloads
references  prints references.inc, the few numbers from torchvision that the default tests compare with
"""

import argparse
import json
import math
import subprocess
import sys

import numpy as np
import torch
import torchvision
from torch.nn import functional

CASES = 3
SETTLED_CASES = 2  # in the last, rounding may flip a ReLU
FEATURES = 512
TOLERANCE = 0.005


def prepare(pixels, resized):
    images = torch.tensor(pixels).permute(0, 3, 1, 2).double() / 255
    images = functional.interpolate(images, resized, mode="bilinear", align_corners=False)
    return torchvision.transforms.functional.normalize(images, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def state_size(table):
    return max(at + math.prod(shape) for at, *shape in table.values())


def split_state(table, flat):
    return {name: flat[at : at + math.prod(shape)].reshape(shape) for name, (at, *shape) in table.items()}


def network(state):
    model = torchvision.models.resnet18(num_classes=len(state["fc.bias"])).double()
    model.load_state_dict({name: torch.tensor(values) for name, values in state.items()})
    return model


def forward(model, images):
    features = torch.nn.Sequential(*list(model.children())[:-1])(images).flatten(1)
    return model.fc(features), features


def engine_case(arguments, index):
    """The case as the engine set it, and what the engine made of it."""
    command = [arguments.dump, arguments.device, "case", str(index)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as engine:

        def read(shape, kind=np.float32):
            data = engine.stdout.read(math.prod(shape) * np.dtype(kind).itemsize)
            return np.frombuffer(data, kind).reshape(shape)

        case = json.loads(engine.stdout.readline())
        rows, table = case["rows"], case["tensors"]
        case["pixels"] = read((rows, *case["stored"], 3), np.uint8)
        case["targets"] = read((rows, case["outputs"]))
        case["start"] = split_state(table, read((state_size(table),)))
        results = split_state(table, read((state_size(table),)))
        results["predictions"] = read((rows - 1, case["outputs"]))
        results["features"] = read((rows - 1, FEATURES))
    return case, results


def objective(case, model, images, targets):
    predictions, features = forward(model, images)
    loss = (predictions - targets).square().sum() / (2 * len(images))
    if case["mean_loss"]:
        loss = loss / case["outputs"]
    if case["feature_penalty"]:
        loss = loss + case["feature_decay"] * features.square().sum() / (2 * len(images))
        loss = loss + case["weight_decay"] * model.fc.weight.square().sum() / 2
    return loss


def torchvision_results(case):
    model = network(case["start"])
    images, targets = prepare(case["pixels"], case["resized"]), torch.tensor(case["targets"]).double()
    decay = 0 if case["feature_penalty"] else case["weight_decay"]
    optimizer = torch.optim.SGD(model.parameters(), lr=1, momentum=case["momentum"], weight_decay=decay)
    for step in case["steps"]:
        optimizer.param_groups[0]["lr"] = step["rate"]
        optimizer.zero_grad()
        objective(case, model, images[step["rows"]], targets[step["rows"]]).backward()
        optimizer.step()
    results = {name: values for name, values in model.state_dict().items() if "num_batches" not in name}
    results["predictions"], results["features"] = forward(model.eval(), images[1:])
    return {name: values.detach().numpy() for name, values in results.items()}


def gap(ours, theirs, start):
    """A tensor's worst error beyond a last place of float32, as a share of its largest change."""
    return (np.abs(ours - theirs) - np.spacing(np.abs(ours))).max() / np.abs(theirs - start).max()


def check_steps(arguments):
    passed = True
    for index in range(SETTLED_CASES):
        case, ours = engine_case(arguments, index)
        theirs = torchvision_results(case)
        assert list(ours) == list(theirs), "the tensors differ in name or order"
        gaps = {name: gap(ours[name], theirs[name], case["start"].get(name, 0)) for name in theirs}
        worst = max(gaps, key=gaps.get)
        count = sum(values.size for values in theirs.values())
        print(f"case {index}: {count} values; the worst is off by {gaps[worst]:.1e} of a change, in {worst}")
        passed &= all(share <= TOLERANCE for share in gaps.values())
    return passed


def check_pretrained(arguments):
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    state = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    generator = torch.Generator().manual_seed(0)
    blobs = functional.interpolate(torch.rand(4, 3, 6, 9, generator=generator), (88, 200), mode="bilinear")
    pixels = (255 * blobs).byte().permute(0, 2, 3, 1).contiguous().numpy()
    command = [arguments.dump, arguments.device, "forward", "4", "88", "200", "224", "224", "1000"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as engine:
        table = json.loads(engine.stdout.readline())["tensors"]
        flat = np.zeros(state_size(table), np.float32)
        for name, values in split_state(table, flat).items():
            values[...] = state[name]
        ours = np.frombuffer(engine.communicate(flat.tobytes() + pixels.tobytes())[0], np.float32)
    theirs = network(state).eval()(prepare(pixels, (224, 224))).detach().numpy().ravel()
    worst = np.abs(ours - theirs).max()
    print(f"{theirs.size} predictions of up to {np.abs(theirs).max():.1f}; the worst is off by {worst:.1e}")
    return worst < 1e-4


def signs(count):
    """The top bit of random_bits(0, i), as in common/network/random.h."""
    x = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.where(x >> np.uint64(63), -1.0, 1.0)


def print_references(arguments):
    print(f"// Printed by torchvision_check.py references, with torchvision {torchvision.__version__}.")
    for index in range(CASES):
        case, _ = engine_case(arguments, index)
        print("{")
        for name, values in torchvision_results(case).items():
            change = (values - case["start"].get(name, 0)).ravel()
            print(f'    {{"{name}", {np.linalg.norm(change):.7g}, {change @ signs(change.size):.7g}}},')
        print("},")
    return True


def main():
    actions = {"steps": check_steps, "pretrained": check_pretrained, "references": print_references}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=actions)
    parser.add_argument("--dump", default="build/tests/engine/resnet_dump", help="the built dump.c")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    sys.exit(0 if actions[arguments.action](arguments) else 1)


if __name__ == "__main__":
    main()
