"""ufmsweep's engine as a contender: a step_timer process, which times itself."""

import subprocess
import tempfile
from pathlib import Path
from types import TracebackType
from typing import IO, cast

import numpy as np
from workload import Timing, Workload


class UfmsweepPeer:
    """Use it in a `with` statement, which ends the process."""

    def __init__(self, timer: Path, workload: Workload, device: str = "cpu", members: int = 1) -> None:
        self._error = float("nan")
        inputs = f"{workload.inputs.shape[1]}" + (f":{workload.embedded}" if workload.embedded else "")
        sizes = [workload.rows, inputs, workload.targets.shape[1], workload.batch]
        with tempfile.NamedTemporaryFile() as data:
            for array in (workload.inputs, workload.targets):
                data.write(array.astype(np.float32).tobytes())
            data.flush()
            arguments = [
                timer,
                device,
                workload.precision,
                workload.optimizer,
                workload.activation,
                data.name,
                *sizes,
            ]
            arguments += [workload.rate, workload.decay, workload.validation_rows, members]
            self._process = subprocess.Popen(
                [str(argument) for argument in (*arguments, *workload.widths)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            self.description = f"ufmsweep ({self._read_line()})"

    def __enter__(self) -> "UfmsweepPeer":
        return self

    def __exit__(self, kind: type | None, value: BaseException | None, trace: TracebackType | None) -> None:
        self._process.terminate()
        self._process.communicate()

    @property
    def pid(self) -> int:
        return self._process.pid

    def _read_line(self) -> str:
        line = cast(IO[str], self._process.stdout).readline()
        if not line:
            raise SystemExit(f"step_timer ended with status {self._process.wait()}")
        return line.strip()

    def start(self, epochs: int) -> None:
        print(epochs, file=self._process.stdin, flush=True)

    def finish(self) -> Timing:
        wall, processor, self._error = (float(word) for word in self._read_line().split())
        return Timing(wall, processor)

    def train(self, epochs: int) -> Timing:
        self.start(epochs)
        return self.finish()

    def training_error(self) -> float:
        return self._error
