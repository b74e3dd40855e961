"""python -m ufmsweep convert IN OUT"""

import argparse
import sys
from pathlib import Path

from ._convert import convert

EXIT_BAD_INPUT = 2


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ufmsweep")
    summary = "Turn a Parquet, Arrow, Excel or ARFF file into CSV."
    command = parser.add_subparsers(dest="command", required=True).add_parser(
        "convert", help=summary, description=summary
    )
    command.add_argument("source", metavar="IN", type=Path)
    command.add_argument("destination", metavar="OUT", type=Path, help="a new file; .gz or .xz compresses it")
    command.add_argument("--sheet", metavar="NAME", help="of a workbook; by default the largest")
    arguments = parser.parse_args()
    try:
        convert(arguments.source, arguments.destination, arguments.sheet)
    except ImportError:
        sys.exit(
            "ufmsweep: error: a reader is missing: python -m pip install liac-arff openpyxl pyarrow xlrd"
        )
    except Exception as error:  # each reader has its own kinds
        parser.exit(EXIT_BAD_INPUT, f"ufmsweep: error: cannot convert {arguments.source}: {error}\n")


if __name__ == "__main__":
    main()
