"""Calls the program."""

import shutil
import subprocess
import warnings
from pathlib import Path

PROGRAM = "ufmsweep"
OWN_FOLDER = Path(__file__).parent / "bin"  # where a wheel has the program
WARNING, ERROR = "ufmsweep: warning: ", "ufmsweep: error: "
EXIT_BAD_INPUT = 2


class ProgramError(RuntimeError):
    """The program is missing, or has refused or failed. The text is its own."""


class Refusal(ProgramError, ValueError):
    """The fault lies in the data or the options."""


def find() -> str | None:
    """The package's own program comes first, since its version is sure to match."""
    return shutil.which(PROGRAM, path=OWN_FOLDER) or shutil.which(PROGRAM)


def is_installed() -> bool:
    return find() is not None


def call(*words: object) -> str:
    """Returns what the program prints. Its warnings become Python's."""
    program = find()
    if program is None:
        raise ProgramError("the program ufmsweep is not on the PATH; install it, or add its build folder")
    command = [program, *map(str, words)]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    messages = done.stderr.splitlines()
    for message in messages:
        if message.startswith(WARNING):
            warnings.warn(message.removeprefix(WARNING), stacklevel=2)
    if done.returncode == 0:
        return done.stdout
    if done.returncode > 0 and messages:
        kind = Refusal if done.returncode == EXIT_BAD_INPUT else ProgramError
        raise kind(messages[-1].removeprefix(ERROR))
    raise ProgramError(f"`ufmsweep {words[0]}` ended with status {done.returncode}\n{done.stderr}".strip())
