"""The ``rule90`` command."""

import signal
import sys

from . import _native, _nvrtc


def main() -> int:
    """Run the command on this process's arguments, and return its exit status."""
    # The command never returns to the interpreter, so let Ctrl-C end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if any(argument.endswith("cuda") for argument in sys.argv):
        _nvrtc.preload()
    return _native.run_command(["rule90", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
