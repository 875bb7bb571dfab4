"""Loading and saving among pipes, descriptors, signals, owners and limits."""

import io
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from pathlib import Path

import numpy as np
import polyad as pa
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's /proc and limits")
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root can act for other users"
)


def program(code):
    return [
        sys.executable,
        "-B",
        "-c",
        "import io, os, sys, polyad as pa\n" + textwrap.dedent(code),
    ]


def run(code, *arguments, **options):
    done = subprocess.run(
        [*program(code), *arguments], stderr=subprocess.PIPE, text=True, timeout=120, **options
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_save_to_standard_output_takes_its_turn(path, mode, tmp_path):
    code = "print('a', flush=True); pa.savetxt(sys.argv[1], [1, 2]); print('b')"
    with open(tmp_path / "log", mode) as log:
        run(code, path, stdout=log)
    assert (tmp_path / "log").read_text() == "a\n1\n2\nb\n"


@pytest.mark.parametrize("format", ["npy", "npz", "safetensors"])
def test_a_lent_descriptor_is_written_and_left_open(format, tmp_path):
    def only(loaded):
        return (loaded["arr_0"] if isinstance(loaded, dict) else loaded).tolist()

    with tempfile.TemporaryFile(dir=tmp_path, buffering=0) as nameless:
        nameless.write(b"head")
        pa.save(f"/dev/fd/{nameless.fileno()}", [1, 2], format=format)
        nameless.seek(4)
        assert only(pa.load(nameless)) == [1, 2]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        pa.save(f"/dev/fd/{ours.fileno()}", [3], format=format)
        ours.shutdown(socket.SHUT_WR)
        assert only(pa.load(theirs.makefile("rb"))) == [3]
    assert list(tmp_path.iterdir()) == []


def test_a_path_to_a_non_blocking_pipe_waits_for_its_reader():
    (reader, writer), got = os.pipe(), []
    os.set_blocking(writer, False)
    thread = threading.Timer(0.2, lambda: got.append(pa.load(f"/dev/fd/{reader}")))
    thread.start()
    pa.save(f"/dev/fd/{writer}", pa.arange(200_000))
    thread.join()
    os.close(reader), os.close(writer)
    assert np.array_equal(got[0], np.arange(200_000))


@pytest.mark.parametrize("format", ["npy", "npz", "mxnet", "csv"])
def test_a_file_object_that_would_block_fails_a_save(format):
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    with ours, theirs, pytest.raises(BlockingIOError, match="set_blocking"):
        pa.save(ours.makefile("wb", buffering=0), pa.ones(1_000_000), format=format)


@pytest.mark.parametrize(("mode", "buffering"), [("rb", 0), ("rb", -1), ("r", -1)])
def test_a_file_object_that_would_block_fails_a_load(mode, buffering):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with open(reader, mode, buffering) as file, open(writer, "wb", 0) as other_end:
        other_end.write(b"1 2\n3 4\n")
        with pytest.raises(BlockingIOError):
            pa.loadtxt(file)


def test_a_write_that_returns_nothing_takes_all():
    class Collector(list):
        write = list.append

    pa.save(pieces := Collector(), pa.arange(300_000))
    assert np.array_equal(np.load(io.BytesIO(b"".join(pieces))), np.arange(300_000))


@pytest.mark.parametrize(
    "call",
    [
        "pa.loadtxt(fifo)",
        "pa.savetxt(fifo, x)",
        "os.open(fifo, os.O_RDWR); pa.load(fifo)",
        "os.write(os.open(fifo, os.O_RDWR), gzip.compress(b'1 ' * 99)[:18]); pa.load(fifo)",
        "os.open(fifo, os.O_RDWR); pa.save(fifo, x, format='npz')",
        "os.open(fifo, os.O_RDWR); os.rename(fifo, fifo + '.gz'); pa.save(fifo + '.gz', x)",
        "pa.save(f'/dev/fd/{os.pipe()[1]}', x, format='mtx')",
        "pa.save(open(os.pipe()[1], 'wb', 0), {str(n): x[0] for n in range(999)}, format='mxnet')",
    ],
)
def test_ctrl_c_ends_a_wait(call, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    code = f"""
        import gzip, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        fifo, x = sys.argv[1], pa.random.rand(500, 100)
        try:
            print(flush=True)
            {call}
        except KeyboardInterrupt:
            sys.exit(7)
    """
    with subprocess.Popen([*program(code), tmp_path / "fifo"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        try:
            assert child.wait(20) == 7
        finally:
            child.kill()


def test_a_wait_goes_on_after_a_signal_that_raises_nothing(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    code = """
        import signal, threading
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        threading.Timer(0.3, pa.save, (sys.argv[1], pa.arange(100_000))).start()
        assert pa.load(sys.argv[1]).tolist() == list(range(100_000))
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    run(code, tmp_path / "fifo")


def test_exit_while_a_daemon_thread_waits_for_a_pipe():
    run("""
        import threading, time
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.4)
        sys.lingering = Lingering()
        threading.Thread(target=pa.load, args=(f"/dev/fd/{os.pipe()[0]}",), daemon=True).start()
        time.sleep(0.2)
    """)


def identity(path):
    found = path.stat()
    return found.st_uid, found.st_gid, found.st_mode


@as_root
def test_root_saves_a_file_for_its_owner(tmp_path):
    pa.save(path := tmp_path / "a.csv", [1])
    os.chown(path, 5001, 5002)
    path.chmod(0o600)
    before = identity(path)
    pa.save(path, [2])
    assert (identity(path), path.read_text()) == (before, "2\n")


@as_root
@pytest.mark.parametrize("folder_mode", [0o777, 0o1777, 0o755], ids=oct)
def test_a_user_saves_anothers_file_and_leaves_it_theirs(folder_mode):
    code = """
        os.setgroups([5002]), os.setgid(5003), os.setuid(5003)
        try:
            pa.save(sys.argv[1], pa.zeros(2, "bfloat16"))
        except TypeError:
            pa.save(sys.argv[1], pa.load(sys.argv[1], mmap_mode="r")[-3:])
    """
    # The folders of pytest are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, folder_mode)
        pa.save(path := Path(name, "a.npy"), pa.arange(5000))
        os.chown(path, 5001, 5002)
        path.chmod(0o660)
        before = identity(path)
        run(code, path)
        pa.save(want := io.BytesIO(), pa.arange(4997, 5000))
        assert (identity(path), path.read_bytes()) == (before, want.getvalue())
        assert os.listdir(name) == ["a.npy"]


def test_a_save_keeps_the_access_list_and_the_attributes(tmp_path):
    # The owner, user 5001, the group, the mask and all others.
    entries = [(1, 6, -1), (2, 6, 5001), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    attributes = {"system.posix_acl_access": access, "user.origin": b"lab"}
    pa.save(path := tmp_path / "a.npy", [1])
    try:
        for name, value in attributes.items():
            os.setxattr(path, name, value)
    except OSError:
        pytest.skip("the file system has no attributes")
    pa.save(path, [2])
    assert {name: os.getxattr(path, name) for name in attributes} == attributes


def test_a_save_that_cannot_sync_leaves_the_old_file(tmp_path):
    library, source = tmp_path / "failing.so", b"#include <errno.h>\n"
    source += b"int fsync(int file) { errno = EIO; return -1; }"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=source, check=True)
    (tmp_path / "old.csv").write_text("old")
    code = """
        for name in "old.csv", "new.npz":
            try:
                pa.save(os.path.join(sys.argv[1], name), [1])
            except OSError as error:
                assert error.errno == 5
    """
    run(code, tmp_path, env=os.environ | {"LD_PRELOAD": str(library)})
    assert sorted(os.listdir(tmp_path)) == ["failing.so", "old.csv"]
    assert (tmp_path / "old.csv").read_text() == "old"


@pytest.mark.parametrize(
    "call",
    [
        "pa.save(io.StringIO(), x, format='mtx')",
        "pa.save(io.BytesIO(), x, format='npz')",
        "pa.save(io.BytesIO(), x, format='nd4j', compress=True)",
        "pa.codecs.encode(x, 'float16')",
        "pa.codecs.encode(x[:1500], 'zstd')",
        "pa.loadtxt(text)",
    ],
)
def test_short_memory_is_a_memory_error(call):
    run(f"""
        import resource
        pa.set_num_threads(1)
        x, text = pa.random.rand(8000, 1000), b"\\xff" * 12_000_000
        held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held + 24_000_000, -1))
        try:
            {call}
        except MemoryError:
            sys.exit()
        sys.exit("it had room")
    """)


@pytest.mark.parametrize("format", ["npz", "mtx", "mxnet", "nd4j", "nd4j-text", "csv"])
def test_the_memory_limit_is_a_memory_error(format):
    x = pa.eye(3) if format.startswith(("nd4j", "csv")) else pa.sparse.eye_array(3)
    for room in range(0, 1000, 8):
        pa.memory.set_limit(pa.memory.stats().live_bytes + room)
        try:
            pa.save(file := io.BytesIO(), x, format=format)
            pa.load(file.getvalue())
            return
        except MemoryError:
            pass
        finally:
            pa.memory.set_limit(None)
    pytest.fail("no room was enough")
