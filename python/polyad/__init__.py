"""N-dimensional arrays with NumPy's answers, faster.

The namespace is the Array API standard's, with the everyday functions that NumPy adds to it.
"""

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

# It is looked up on first use, because ml_dtypes is slow to import.
bfloat16: type

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> type:
        if name != "bfloat16":
            raise AttributeError(f"module 'polyad' has no attribute {name!r}")
        return _native.result_type(name).type
