import os
import signal
from pathlib import Path

import pytest
import rule90 as r9

# A shell that runs the tests in the background has Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def data():
    """The folder of real data sets, which is not part of the project."""
    if not os.environ.get("RULE90_DATA"):
        pytest.skip("RULE90_DATA is not set")
    return Path(os.environ["RULE90_DATA"])


@pytest.fixture(autouse=True)
def _restore_threads():
    threads = r9.get_threads()
    yield
    r9.set_threads(threads)
