"""Finds the NVRTC library that pip installs, which the system's loader does not look for."""

import ctypes
import functools
import sys
from pathlib import Path


@functools.cache
def preload() -> None:
    """Load the newest NVRTC from NVIDIA's packages, if there is one. A toolkit's needs no help."""
    for pattern in ["cu1?/lib/libnvrtc*.so.*", "cu1?/bin/*/nvrtc*.dll", "cuda_nvrtc/*/*nvrtc*.*"]:
        for folder in sys.path:
            libraries = sorted(Path(folder, "nvidia").glob(pattern))
            for library in libraries:
                if library.parent.name != "include" and ".alt." not in library.name:
                    ctypes.CDLL(str(library))
            if libraries:
                return
