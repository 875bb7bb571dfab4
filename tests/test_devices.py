"""Naming devices, on a machine that may have no GPU. `tests/gpu` has the rest."""

import ctypes.util
import subprocess
import sys

import polyad as pa
import pytest
from processes import run_alone


@pytest.mark.skipif(ctypes.util.find_library("cuda"), reason="there is a driver")
@pytest.mark.parametrize("ask", [
    lambda: pa.zeros(1, device="cuda"),
    lambda: pa.arange(3, device="gpu:1"),
    lambda: pa.asarray([1], device="cuda:0"),
    lambda: pa.ones(2).to_device("cuda"),
    lambda: pa.sparse.eye_array(2).to_device("cuda"),
])  # fmt: skip
def test_without_a_driver_a_gpu_is_an_error_that_says_so(ask):
    assert pa.devices() == ["cpu"]
    with pytest.raises(RuntimeError, match="the NVIDIA driver is missing"):
        ask()


@pytest.mark.parametrize("name", ["", "cuda:", "cuda:-1", "cuda:99999", "cpu:1", "tpu"])
def test_a_name_that_is_no_device(name):
    with pytest.raises(ValueError, match="there is no device"):
        pa.zeros(1, device=name)


def build_library(path, source=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-o", path, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="the libraries have Linux's names")
@pytest.mark.parametrize("major", [12, 13])
def test_the_driver_is_found_by_its_version_and_picks_the_wheels(major, tmp_path):
    build_library(tmp_path / "libcuda.so", "int cuInit() { return 34; }")
    build_library(
        tmp_path / "libcuda.so.1",
        f"""int cuInit() {{ return 0; }}
        int cuDriverGetVersion(int* version) {{ *version = {major}000; return 0; }}
        int cuDeviceGetCount(int* count) {{ *count = 1; return 0; }}""",
    )
    wheels = {
        12: ["cublas/lib/libcublas.so.12", "cuda_nvrtc/lib/libnvrtc.so.12"],
        13: ["cu13/lib/libcublas.so.13", "cu13/lib/libnvrtc.so.13"],
    }
    for file in *wheels[12], *wheels[13]:
        build_library(tmp_path / "nvidia" / file)
    printed = run_alone(
        f"""
        sys.path.insert(0, {str(tmp_path)!r})
        assert pa.devices() == ["cpu", "cuda:0"]
        try:
            pa.ones(1, device="cuda")
        except RuntimeError as error:
            assert "cuDeviceGet failed" in str(error)
        with open("/proc/self/maps") as maps:
            print(*{{line.split("/nvidia/")[1] for line in maps if "/nvidia/" in line}})
        """,
        LD_LIBRARY_PATH=str(tmp_path),
    )
    assert sorted(printed.split()) == wheels[major]
