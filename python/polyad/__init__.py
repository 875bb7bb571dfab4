"""N-dimensional arrays with NumPy's answers, faster.

The namespace is the Array API standard's, with the everyday functions that NumPy adds to it.
"""

from importlib import import_module as _import_module
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import TYPE_CHECKING as _TYPE_CHECKING

from polyad import _hooks, _native
from polyad._inspection import __array_namespace_info__ as __array_namespace_info__
from polyad._inspection import finfo as finfo
from polyad._inspection import iinfo as iinfo
from polyad._inspection import isdtype as isdtype
from polyad._iteration import ndindex as ndindex
from polyad._native import *  # noqa: F403
from polyad._native import __version__ as __version__
from polyad._printing import printoptions as printoptions
from polyad._transforms import custom_vjp as custom_vjp
from polyad._transforms import explain as explain
from polyad._transforms import grad as grad
from polyad._transforms import hessian as hessian
from polyad._transforms import jacobian as jacobian
from polyad._transforms import jit as jit
from polyad._transforms import jvp as jvp
from polyad._transforms import value_and_grad as value_and_grad
from polyad._transforms import vjp as vjp
from polyad._transforms import vmap as vmap

__array_api_version__ = "2025.12"
newaxis = None

_hooks.keep_to_thread_budget()
_hooks.follow_imports()

# What few programs use is imported at its first use: each module, with the names that it gives.
_LAZY = {
    "_bfloat16": "bfloat16",
    "_flat_files": "fromfile fromstring",
    "_integers": "base_repr binary_repr",
    "_poly1d": "poly1d",
    "testing": "testing",
}

if _TYPE_CHECKING:
    from polyad import testing as testing
    from polyad._bfloat16 import bfloat16 as bfloat16
    from polyad._flat_files import fromfile as fromfile
    from polyad._flat_files import fromstring as fromstring
    from polyad._integers import base_repr as base_repr
    from polyad._integers import binary_repr as binary_repr
    from polyad._poly1d import poly1d as poly1d
else:
    _HOMES = {name: module for module, names in _LAZY.items() for name in names.split()}
    __all__ = [name for name in [*globals(), *_HOMES] if not name.startswith("_")]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'polyad' has no attribute {name!r}")
        module = _import_module(f"polyad.{_HOMES[name]}")
        found = globals()[name] = module if name == _HOMES[name] else getattr(module, name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
