"""The `ufmsweep` command of the wheel. It lies outside the package, whose imports would delay each call."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "ufmsweep", "bin", "ufmsweep")
    os.execv(program, ["ufmsweep", *sys.argv[1:]])
