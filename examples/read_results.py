#!/usr/bin/env python3
"""Reads a results file into xarray and pandas, and loads its best network in PyTorch.

    ufmsweep run sweeps/quickstart.yaml --save-models
    python examples/read_results.py results/quickstart

It needs xarray, h5netcdf, h5py, torch and safetensors.
"""

import json
import sys
from pathlib import Path

import torch
import xarray as xr
from safetensors import safe_open
from safetensors.torch import load_file

if len(sys.argv) != 2:
    sys.exit(__doc__)
folder = Path(sys.argv[1])
jobs = xr.load_dataset(folder / "results.h5", group="jobs", engine="h5netcdf")
curves = xr.load_dataset(folder / "results.h5", group="curves", engine="h5netcdf")

# Text is stored as UTF-8 bytes of a fixed length.
jobs = jobs.map(lambda column: column.str.decode("utf-8") if column.dtype.kind == "S" else column)
table = jobs.drop_dims("output").to_dataframe().query("status == 'done' and task == 'multi'")
print(table.groupby(["dataset", "target_scale", "weight_decay", "preprocessing"]).train_mse.mean().unstack())

best = (table.test_mse / table.target_scale**2).idxmin()
print(curves.isel(job=best).dropna("point").to_dataframe().tail(3))

path = folder / "models" / f"{table.id[best]}.safetensors"
weights = load_file(path)
layers: list[torch.nn.Module] = []
for index in range(0, len(weights), 2):
    outputs, inputs = weights[f"{index}.weight"].shape
    layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
network = torch.nn.Sequential(*layers[:-1])
network.load_state_dict(weights, strict=True)

with safe_open(path, "pt") as file:
    input_mean, input_scale, target_mean, target_inverse = (
        torch.tensor(json.loads(file.metadata()[name]))
        for name in ("input_mean", "input_scale", "target_mean", "target_inverse")
    )
x = torch.zeros(1, len(input_mean))
print(
    "prediction at zero:", network((x - input_mean) / input_scale).detach() @ target_inverse.T + target_mean
)
