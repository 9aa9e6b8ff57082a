"""The `realbm` command, also run as `python -m realbm`."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Hand the process over to the command line, and return its exit status."""
    # Python's own handler would only note a Ctrl-C, to be raised after the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["realbm", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
