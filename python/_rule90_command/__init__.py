"""The ``rule90`` command.

It stands beside the package, since importing that brings in NumPy, which takes several times as
long as most commands run.
"""

import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def main() -> int:
    """Run the command on this process's arguments, and return its exit status."""
    # The command never returns to the interpreter, so let Ctrl-C end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if any(argument.endswith("cuda") for argument in sys.argv):
        from rule90._nvrtc import preload

        preload()
    package = find_spec("rule90")
    spec = package and PathFinder.find_spec("rule90._native", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ImportError("the package rule90 is not installed")
    native = module_from_spec(spec)
    spec.loader.exec_module(native)
    return int(native.run_command(["rule90", *sys.argv[1:]]))
