"""Running the command, and the outside programs that some tests need."""

import os
import shutil
import subprocess
import sys

import pytest


def lacking(what):
    """Skips the test, or fails it where every tool is meant to be there."""
    stop = pytest.fail if os.environ.get("RULE90_NEED_TOOLS") else pytest.skip
    stop(f"{what} is not installed")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            lacking(program)


def run(*arguments, status=0, **options):
    """Runs a program, which has to end with `status`."""
    done = subprocess.run(
        [str(each) for each in arguments],
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def rule90(*arguments, **options):
    return run(sys.executable, "-m", "rule90", *arguments, **options)
