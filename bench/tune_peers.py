"""What a user might run in place of `ufmsweep tune`. Each returns its predictions for the rows held back."""

import copy
import itertools
import math
import time

import numpy as np
import torch
from tune_tables import Table

RATES, DECAYS, BATCH, WIDTH = (0.01, 0.03), (0.01, 0.1), 128, 64


def train(
    x: torch.Tensor, y: torch.Tensor, rate: float, decay: float, seconds: float
) -> tuple[float, torch.nn.Module]:
    """The cosine runs over the processor time, so all of that is used. The last quarter picks the epoch."""
    sizes = [x.shape[1], WIDTH, WIDTH, WIDTH]
    hidden = [part for a, b in itertools.pairwise(sizes) for part in (torch.nn.Linear(a, b), torch.nn.SiLU())]
    network = torch.nn.Sequential(*hidden, torch.nn.Linear(WIDTH, y.shape[1]))
    optimizer = torch.optim.AdamW(network.parameters(), lr=rate, weight_decay=decay)
    rows, start = len(x) - len(x) // 4, time.process_time()
    best, weights = math.inf, copy.deepcopy(network.state_dict())
    while time.process_time() - start < seconds:
        for batch in torch.randperm(rows).split(BATCH):
            share = min((time.process_time() - start) / seconds, 1)
            optimizer.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * share)) / 2
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(network(x[batch]), y[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            error = torch.nn.functional.mse_loss(network(x[rows:]), y[rows:]).item()
        if error < best:
            best, weights = error, copy.deepcopy(network.state_dict())
    network.load_state_dict(weights)
    return best, network


def script(table: Table, seconds: float, seed: int) -> np.ndarray:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    torch.optim.AdamW([torch.zeros(1)])  # its first use imports for seconds, which the budget is spared

    def standardize(values: np.ndarray, like: np.ndarray) -> torch.Tensor:
        return torch.tensor((values - like.mean(0)) / np.where(like.std(0) > 0, like.std(0), 1)).float()

    x, y = standardize(table.x, table.x), standardize(table.y, table.y)
    grid = list(itertools.product(RATES, DECAYS))
    _, network = min((train(x, y, *point, seconds / len(grid)) for point in grid), key=lambda pair: pair[0])
    with torch.no_grad():
        return network(standardize(table.held_x, table.x)).numpy() * table.y.std(0) + table.y.mean(0)


def realmlp(table: Table, seed: int) -> np.ndarray:
    """With its tuned defaults, for as long as they take."""
    from pytabkit import RealMLP_TD_Regressor

    model = RealMLP_TD_Regressor(device="cpu", n_threads=1, random_state=seed, verbosity=0)
    return np.asarray(model.fit(table.x, table.y).predict(table.held_x))
