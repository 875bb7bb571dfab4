import os
import signal

# SciPy reads this as it is imported, and scikit-learn's dispatch needs it.
os.environ["SCIPY_ARRAY_API"] = "1"
# A free-threaded Python would warn in each child process that polyad turns the GIL on.
os.environ["PYTHON_GIL"] = "1"
# Its allocator would reserve a gigabyte beforehand, which escapes the tests' limits on memory.
os.environ["MIMALLOC_ARENA_RESERVE"] = "0"

# They give the process GPUs, real or not, so they run in one of their own: `pytest tests/gpu`.
collect_ignore = ["gpu"]

# A shell's background job starts with SIGINT ignored, and the tests of Ctrl-C would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
