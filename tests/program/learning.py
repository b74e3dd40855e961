"""Trains a small answer on a data frame, and asks it about another."""

import io

import pandas as pd

GRID = {
    "architecture": "16x2",
    "activation": "silu",
    "optimizer": "adamw",
    "learning_rate": 0.02,
    "schedule": "cosine",
    "weight_decay": 0.01,
    "epochs": 20,
    "batch_size": 64,
    "input_scaling": "robust",
    "preprocessing": "normalize",
    "folds": 5,
}


def learn(lab, frame, dataset="test_rows: 0", ensemble=False, **grid):
    """Leaves the folder `out`. Targets are the columns y*."""
    frame.to_csv(lab.folder / "seen.csv", index=False)
    keys = ", ".join(f"{key}: {value}" for key, value in (GRID | grid).items() if value is not None)
    search = "search: {ensemble: true}\n" if ensemble else ""
    lab.write(
        "sweep.yaml",
        f"datasets: {{t: {{path: seen.csv, targets: y*, {dataset}}}}}\ngrid: {{{keys}}}\n{search}",
    )
    lab.run("--workers", 1)


def ask(lab, frame, *options, source="out"):
    """What `predict` prints, with what it says on standard error as `attrs["said"]`."""
    frame.to_csv(lab.folder / "new.csv", index=False)
    done = lab.call("predict", source, "new.csv", *options)
    answer = pd.read_csv(io.StringIO(done.stdout))
    answer.attrs["said"] = done.stderr
    return answer
