"""python -m ufmsweep: `convert`, and the program's commands on Parquet, Arrow and Excel files.

The wheel's `ufmsweep` command comes here when it is given such a file.
"""

import argparse
import contextlib
import fnmatch
import itertools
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


def split_options(words: list[str]) -> list[str]:
    """--NAME=VALUE becomes two words, for the options that are looked at here."""
    names = ("--sheet=", "--output=", "--test-path=", "--targets=")
    return [part for word in words for part in (word.split("=", 1) if word.startswith(names) else [word])]


def values_of(words: list[str], *options: str) -> list[str]:
    return [value for option, value in itertools.pairwise(words) if option in options]


def category_options(codes: list[str], words: list[str]) -> list[str]:
    """A target is a number, whatever its type."""
    targets = [target.strip().lower() for target in ",".join(values_of(words, "--targets")).split(",")]
    inputs = [name for name in codes if not any(fnmatch.fnmatch(name.lower(), each) for each in targets)]
    return [f"--categories={as_option(name)}" for name in inputs]


def take_tables(words: list[str], scratch: Path) -> list[str]:
    """Returns the words with a text table in place of each foreign file."""
    words, sheet = split_options(words), None
    if "--sheet" in words[:-1]:
        place = words.index("--sheet")
        sheet = words[place + 1]
        del words[place : place + 2]
    places = [
        i for i, word in enumerate(words) if word.lower().endswith(FOREIGN_ENDINGS) and os.path.isfile(word)
    ]
    is_tune = words[0] == "tune"
    for place in sorted(places, key=lambda place: words[place - 1] == "--test-path"):
        source, is_test = Path(words[place]), words[place - 1] == "--test-path"
        if is_tune and not values_of(words, "-o", "--output"):
            words += ["-o", f"results/{source.stem}"]
        # The sweep file of `tune` names its table, so that must last as long as the output folder.
        folder = Path(values_of(words, "-o", "--output")[-1]) if is_tune else scratch
        table = folder / ("test-table" if is_test else "table") / f"{source.stem}.csv"
        with converting(source):
            table.parent.mkdir(parents=True, exist_ok=True)
            codes = write_csv(source, table, sheet)
        words[place] = str(table.absolute())
        if is_tune and not is_test:
            words += category_options(codes, words)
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
