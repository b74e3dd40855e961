"""An output folder, or a results file."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from . import _program, _tables
from ._model import Model, export_model, load_model

RESULTS_FILE = "results.h5"


class Results:
    """Each table is read on first use, and then stays as it is; `load` again to follow a running sweep."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder, self._file = (path, path / RESULTS_FILE) if path.is_dir() else (path.parent, path)
        self._has_program = _program.is_installed()
        self.jobs: pd.DataFrame = (
            _tables.read_jobs(self._file) if self._reads_alone else _tables.export(path, "jobs")
        )
        """A row a job."""

    def __repr__(self) -> str:
        return f"Results({str(self.path)!r}, jobs={len(self.jobs)})"

    @property
    def _reads_alone(self) -> bool:
        return not self._has_program and self._file.exists()

    @property
    def _has_manifest(self) -> bool:
        return (self._folder / "manifest").exists()

    @cached_property
    def settings(self) -> pd.DataFrame:
        """A row a setting, with means and deviations over its seeds and folds."""
        return _tables.export(self.path, "settings")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each job's `id` and measured `epoch`."""
        return _tables.read_curves(self._file) if self._reads_alone else _tables.export(self.path, "curves")

    @cached_property
    def _answers(self) -> dict[str, dict[str, Any]]:
        return {each["dataset"]: each for each in json.loads(_program.call("best", self.path, "--json"))}

    def best(self, dataset: str | None = None) -> dict[str, Any]:
        """What `ufmsweep best --json` says of a dataset, which needs a name only if there are several."""
        if dataset is None and len(self._answers) == 1:
            (dataset,) = self._answers
        if dataset not in self._answers:
            raise ValueError(f"name one of the datasets of {self.path}: {', '.join(self._answers)}")
        return self._answers[dataset]

    def best_model(self, dataset: str | None = None) -> Model:
        """The answer, which predicts as `ufmsweep predict DIR` does."""
        if self._has_program and not self._has_manifest:
            raise FileNotFoundError(
                f"a results file holds no weights: {self.path} needs its whole output folder"
            )
        if self._has_program and self.jobs["dataset"].nunique() > 1:
            dataset = self.best(dataset)["dataset"]
        return load_model(self._folder, dataset)

    def model(self, job_id: str) -> Model:
        """One job's network."""
        if self._has_program and self._has_manifest:
            return export_model(self._folder, f"--model={job_id}")
        path = self._folder / "models" / f"{job_id}.safetensors"
        if not path.exists():
            raise FileNotFoundError(
                f"a results file holds no weights: job {job_id} needs {path}, or its whole output folder "
                "and the program"
            )
        return load_model(path)


def load(path: str | os.PathLike[str]) -> Results:
    """Opens an output folder, or a results file."""
    return Results(Path(path).expanduser().resolve(strict=True))
