"""The `editcast` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's SIGINT handler would not run until the command has returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_cli(["editcast", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
