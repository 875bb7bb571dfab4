"""Finding NVIDIA's libraries where pip put them, which is not where the system looks."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

# For each library, its file for a major version, and then a pattern for the files that it needs.
if sys.platform == "win32":
    _FILES = {
        "nvrtc": ("nvrtc64_{}0_0.dll", "nvrtc-builtins64_{}*.dll"),
        "cublas": ("cublas64_{}.dll", "cublasLt64_{}.dll"),
    }
else:
    _FILES = {
        "nvrtc": ("libnvrtc.so.{}", "libnvrtc-builtins.so.{}.*"),
        "cublas": ("libcublas.so.{}", "libcublasLt.so.{}"),
    }


def load_libraries(versions: list[int]) -> None:
    """Loads NVRTC and cuBLAS if it can, each in the first of the major `versions` that is there.

    The operation that needs one says so if it is missing.
    """
    for name, (file, needed) in _FILES.items():
        if not any(_load(file.format(major), needed.format(major)) for major in versions):
            _load_from_toolkit(name)


def _load(file: str, needed: str) -> bool:
    if _is_loaded(file):
        return True
    for path in _in_wheels(file):
        with contextlib.suppress(OSError):
            # Not every release of the wheels tells the loader to look beside the library.
            for library in (*path.parent.glob(needed), path):
                ctypes.CDLL(str(library))
            return True
    return False


def _is_loaded(file: str) -> bool:
    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.GetModuleHandleW(file))
    from os import RTLD_NOLOAD

    with contextlib.suppress(OSError):
        ctypes.CDLL(file, RTLD_NOLOAD)
        return True
    return False


def _in_wheels(file: str) -> Iterator[Path]:
    # An empty entry is the working directory, from which no library should be loaded.
    for site in filter(None, sys.path):
        for folder in "lib", "bin", "bin/*":
            yield from Path(site, "nvidia").glob(f"*/{folder}/{file}")


def _load_from_toolkit(name: str) -> None:
    """NVIDIA's finder also knows conda and `CUDA_HOME`, but cannot be asked for a version."""
    # A script of the user's may be called `cuda.py`, and must not be run again.
    package = find_spec("cuda")
    if package and package.submodule_search_locations and find_spec("cuda.pathfinder"):
        from cuda import pathfinder

        with contextlib.suppress(RuntimeError):
            pathfinder.load_nvidia_dynamic_lib(name)
