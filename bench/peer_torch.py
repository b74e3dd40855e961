"""PyTorch as a contender: an eager loop over tensors that stay on the device, with no DataLoader."""

from functools import partial

import torch
from workload import Timing, Workload, timed

ACTIVATIONS = {"relu": partial(torch.nn.ReLU, inplace=True), "silu": torch.nn.SiLU}
OPTIMIZERS = {"sgd": torch.optim.SGD, "adamw": torch.optim.AdamW}


def build_model(workload: Workload) -> torch.nn.Module:
    modules: list[torch.nn.Module] = []
    for inputs, outputs in workload.layers:
        modules += [torch.nn.Linear(inputs, outputs), ACTIVATIONS[workload.activation]()]
    return torch.nn.Sequential(*modules[:-1])


class TorchPeer:
    description = f"PyTorch {torch.__version__} (eager)"

    def __init__(self, workload: Workload, device: str = "cpu") -> None:
        torch.manual_seed(0)
        torch.set_num_threads(1)
        self._workload = workload
        self._inputs = torch.as_tensor(workload.inputs, device=device)
        self._targets = torch.as_tensor(workload.targets, device=device)
        self._model = build_model(workload).to(device)
        self._optimiser = OPTIMIZERS[workload.optimizer](
            self._model.parameters(), lr=workload.rate, weight_decay=workload.decay, fused=True
        )

    def _squared_error(self, inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(self._model(inputs), targets, reduction="sum") / len(inputs)

    def _train(self, epochs: int) -> None:
        for _ in range(epochs):
            order = torch.randperm(self._workload.rows, device=self._inputs.device)
            for rows in order.split(self._workload.batch):
                self._optimiser.zero_grad()
                (self._squared_error(self._inputs[rows], self._targets[rows]) / 2).backward()
                self._optimiser.step()
        if self._inputs.is_cuda:
            torch.cuda.synchronize()

    def train(self, epochs: int) -> Timing:
        return timed(partial(self._train, epochs))

    def training_error(self) -> float:
        with torch.no_grad():
            return float(self._squared_error(self._inputs, self._targets))
