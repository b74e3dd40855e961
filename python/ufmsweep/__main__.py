"""python -m ufmsweep: `convert`, and the program's commands on Parquet, Arrow and Excel files.

The wheel's `ufmsweep` command comes here when it is given such a file.
"""

import argparse
import contextlib
import fnmatch
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from . import _program
from ._convert import as_option, convert, write_csv

FOREIGN_ENDINGS = (".parquet", ".pq", ".arrow", ".feather", ".xlsx", ".xlsm", ".xls")


def refuse(message: str) -> NoReturn:
    print(_program.ERROR + message, file=sys.stderr)
    sys.exit(_program.EXIT_BAD_INPUT)


@contextlib.contextmanager
def converting(source: Path) -> Iterator[None]:
    try:
        yield
    except ImportError:
        sys.exit(
            _program.ERROR + "a reader is missing: python -m pip install liac-arff openpyxl pyarrow xlrd"
        )
    except Exception as error:  # each reader has its own kinds
        refuse(f"cannot convert {source}: {error}")


def run_convert(words: list[str]) -> None:
    summary = "Turn a Parquet, Arrow, Excel or ARFF file into CSV."
    parser = argparse.ArgumentParser(prog="python -m ufmsweep convert", description=summary)
    parser.add_argument("source", metavar="IN", type=Path)
    parser.add_argument("destination", metavar="OUT", type=Path, help="a new file; .gz or .xz compresses it")
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook; by default the largest")
    arguments = parser.parse_args(words)
    with converting(arguments.source):
        convert(arguments.source, arguments.destination, arguments.sheet)


def take_tables(words: list[str], scratch: Path) -> list[str]:
    """Returns the words with a text table in place of each foreign file."""
    parser = argparse.ArgumentParser(prog="ufmsweep", add_help=False, allow_abbrev=False)
    parser.add_argument("--sheet")
    chosen, words = parser.parse_known_args(words)
    parser.add_argument("-o", "--output", type=Path)
    parser.add_argument("--test-path")
    parser.add_argument("--targets", action="append", default=[])
    given, _ = parser.parse_known_args(words)
    targets = [target.strip().lower() for target in ",".join(given.targets).split(",")]

    paths = {place: word.removeprefix("--test-path=") for place, word in enumerate(words)}
    files = {place: Path(path) for place, path in paths.items() if path.lower().endswith(FOREIGN_ENDINGS)}
    files = {place: path for place, path in files.items() if path.is_file()}
    data = next((path for place, path in files.items() if paths[place] != given.test_path), None)
    # The sweep file of `tune` names its table, so that must last as long as the output folder.
    is_kept = words[0] == "tune" and bool(files)
    if is_kept and not given.output:
        given.output = Path("results", (data or next(iter(files.values()))).stem)
        words += ["-o", str(given.output)]
    for place, source in files.items():
        folder = (given.output if is_kept else scratch) / ("table" if source is data else "test-table")
        table = folder / f"{source.stem}.csv"
        with converting(source):
            folder.mkdir(parents=True, exist_ok=True)
            codes = write_csv(source, table, chosen.sheet)
        words[place] = words[place].removesuffix(paths[place]) + str(table.absolute())
        if is_kept and source is data:
            inputs = [
                name for name in codes if not any(fnmatch.fnmatch(name.lower(), each) for each in targets)
            ]
            words += [f"--categories={as_option(name)}" for name in inputs]
    return words


def main() -> None:
    words = sys.argv[1:] or ["--help"]
    if words[0] == "convert":
        return run_convert(words[1:])
    program = _program.find() or refuse(
        "the program ufmsweep is not on the PATH; only `convert` works without it"
    )
    with tempfile.TemporaryDirectory(prefix="ufmsweep-") as scratch:
        words = take_tables(words, Path(scratch))
        if os.listdir(scratch):
            status = subprocess.run([program, *words]).returncode
            sys.exit(status if status >= 0 else 128 - status)
    for number in (
        signal.SIGPIPE,
        signal.SIGXFSZ,
    ):  # Python ignores these, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["ufmsweep", *words])


if __name__ == "__main__":
    main()
