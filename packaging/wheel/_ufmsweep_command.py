"""The `ufmsweep` command of the wheel. It lies outside the package, whose imports would delay each call."""

import os
import signal
import sys

FOREIGN_ENDINGS = (".parquet", ".pq", ".arrow", ".feather", ".xlsx", ".xlsm", ".xls")


def main() -> None:
    if any(word.lower().endswith(FOREIGN_ENDINGS) for word in sys.argv[1:]):  # pandas must read it
        from ufmsweep.__main__ import main as convert_and_run

        return convert_and_run()
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "ufmsweep", "bin", "ufmsweep")
    os.execv(program, ["ufmsweep", *sys.argv[1:]])
