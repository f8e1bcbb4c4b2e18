"""Finds the NVRTC library that pip installs, which the system's loader does not look for."""

import ctypes
import functools
import os
import sys
from pathlib import Path

#: Where NVIDIA's packages put it: for CUDA 13 and for CUDA 12, on Linux and on Windows.
_PATTERNS = [
    "cu13/lib/libnvrtc*.so.*",
    "cu13/bin/*/nvrtc*.dll",
    "cuda_nvrtc/lib/libnvrtc*.so.*",
    "cuda_nvrtc/bin/nvrtc*.dll",
]


@functools.cache
def preload() -> None:
    """Choose the newest NVRTC from NVIDIA's packages, unless there is none or the user chose."""
    if os.environ.get("RULE90_NVRTC"):
        return
    for pattern in _PATTERNS:
        for folder in sys.path:
            found = Path(folder, "nvidia").absolute().glob(pattern)
            for library in (each for each in found if ".alt." not in each.name):
                if "builtins" in library.name:
                    ctypes.CDLL(str(library))  # NVRTC opens this one by its bare name.
                else:
                    os.environ["RULE90_NVRTC"] = str(library)
            if os.environ.get("RULE90_NVRTC"):
                return
