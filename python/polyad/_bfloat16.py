"""The type of `bfloat16`, in a module of its own because ml_dtypes is slow to import."""

from polyad import _native as native

bfloat16: type = native.result_type("bfloat16").type
