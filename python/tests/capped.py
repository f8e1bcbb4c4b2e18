"""Runs a call under a cap on memory, in a process of its own, which it may well bring down."""

import os
import subprocess
import sys

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")

SCRIPT = """
import copy, pickle, resource, sys, numpy as np, rule90 as r9
from rule90 import *

def command(line):
    print("status", r9._native.run_command(["rule90", *line.split()]))

r9.set_threads(1)
setup, call, room = sys.argv[1:]
exec(setup)
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + int(room)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for line in call.splitlines():
    try:
        exec(line)
        print("done", flush=True)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", flush=True)
"""


def capped(call, setup="", megabytes=40):
    """Runs each line of `call` with that much room, and gives all that was printed.

    A line that ends well prints "done", and one that raises prints its exception.
    """
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, setup, call, str(megabytes << 20)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=200,
        env=os.environ | {"RUST_BACKTRACE": "0", "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert done.returncode == 0, done.stdout
    return done.stdout
