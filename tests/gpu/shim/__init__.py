"""Builds the shim, and loads it under the names of NVIDIA's three libraries."""

import ctypes
import hashlib
import importlib.metadata
import json
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
NAMES = "libcuda.so.1", "libnvrtc.so.99", "libcublas.so.99"
# A misaligned access would be an error on a GPU, and the others would be undefined there too.
CHECKS = (
    "alignment,signed-integer-overflow,shift-exponent,integer-divide-by-zero,float-cast-overflow"
)


def installed(package, name):
    return next(
        Path(file.locate())
        for file in importlib.metadata.files(package)
        if file.name.startswith(name)
    )


def build(folder, nvrtc):
    kernel_compiler = [
        *"g++ -std=c++17 -shared -fPIC -pipe -w -nostdlib".split(),
        *"-ffp-contract=off -fno-strict-aliasing".split(),
        *[f"-fsanitize={CHECKS}", "-fsanitize-undefined-trap-on-error"],
        *["-include", str(HERE / "prelude.h"), "-Wl,--no-as-needed", str(folder / "libshim.so")],
    ]
    settings = {"FOLDER": folder, "REAL_NVRTC": nvrtc, "HOST_COMPILER": shlex.join(kernel_compiler)}
    headers = installed("nvidia-cuda-runtime", "cuda.h"), installed("nvidia-cuda-nvrtc", "nvrtc.h")

    def link(name, *arguments):
        command = [
            "g++",
            "-shared",
            "-fPIC",
            f"-Wl,-soname,{name}",
            "-o",
            folder / name,
            *arguments,
        ]
        subprocess.run(command, check=True)

    link(
        "libshim.so",
        *"-std=c++17 -O1 -U_FORTIFY_SOURCE -fcf-protection=none -Wl,--no-as-needed -lm".split(),
        *(f"-I{header.parent}" for header in headers),
        *(f"-D{name}={json.dumps(str(value))}" for name, value in settings.items()),
        *HERE.glob("*.cpp"),
    )
    for name in NAMES:
        link(name, "-Wl,--no-as-needed", folder / "libshim.so")


def load(cache):
    """The shim. It and the kernels that it builds are kept under `cache`."""
    nvrtc = installed("nvidia-cuda-nvrtc", "libnvrtc.so")
    sources = b"".join(file.read_bytes() for file in sorted(HERE.iterdir()) if file.is_file())
    version = f"{nvrtc} {importlib.metadata.version('nvidia-cuda-nvrtc')}"
    folder = cache / hashlib.sha256(sources + version.encode()).hexdigest()[:16]
    if not (folder / NAMES[-1]).exists():
        folder.mkdir(parents=True, exist_ok=True)
        build(folder, nvrtc)
    # polyad asks for these names first, and a library that is loaded already answers to its name.
    shim, *_ = (ctypes.CDLL(str(folder / name)) for name in ("libshim.so", *NAMES))
    shim.shim_take_order.restype = ctypes.c_char_p
    return shim
