"""N-dimensional arrays with NumPy's answers, faster.

The namespace has NumPy's numeric functions, and meets the Array API standard.
"""

from importlib import import_module as _import_module
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import TYPE_CHECKING as _TYPE_CHECKING

from polyad import _hooks
from polyad._native import *  # noqa: F403
from polyad._native import __version__ as __version__

__array_api_version__ = "2025.12"
euler_gamma = 0.5772156649015329
newaxis = None

_hooks.keep_to_thread_budget()
_hooks.follow_imports()
_hooks.make_sparse_a_package()

# What is written in Python is imported at its first use: each module, with the names that it gives.
_LAZY = {
    "_applying": "apply_along_axis apply_over_axes piecewise",
    "_bfloat16": "bfloat16",
    "_errstate": "errstate geterr seterr",
    "_flat_files": "fromfile fromstring",
    "_index_tricks": "c_ fromfunction index_exp mask_indices mgrid ogrid r_ s_",
    "_inspection": "__array_namespace_info__ finfo iinfo isdtype",
    "_integers": "base_repr binary_repr",
    "_iteration": "broadcast flatiter ndenumerate ndindex",
    "_nditer": "nditer",
    "_poly1d": "poly1d",
    "_printing": "printoptions",
    "_scalar_types": "isscalar issubdtype iterable mintypecode typecodes",
    "_script": "eagerly script",
    "_transforms": "checkpoint custom_vjp explain explain_kernels grad hessian jacobian jit jvp "
    "value_and_grad vjp vmap",
    "_vectorize": "vectorize",
    "exceptions": "exceptions",
    "optim": "optim",
    "testing": "testing",
    "tree": "tree",
    "typing": "typing",
}

if _TYPE_CHECKING:
    from polyad import exceptions as exceptions
    from polyad import optim as optim
    from polyad import testing as testing
    from polyad import tree as tree
    from polyad import typing as typing
    from polyad._applying import apply_along_axis as apply_along_axis
    from polyad._applying import apply_over_axes as apply_over_axes
    from polyad._applying import piecewise as piecewise
    from polyad._bfloat16 import bfloat16 as bfloat16
    from polyad._errstate import errstate as errstate
    from polyad._errstate import geterr as geterr
    from polyad._errstate import seterr as seterr
    from polyad._flat_files import fromfile as fromfile
    from polyad._flat_files import fromstring as fromstring
    from polyad._index_tricks import c_ as c_
    from polyad._index_tricks import fromfunction as fromfunction
    from polyad._index_tricks import index_exp as index_exp
    from polyad._index_tricks import mask_indices as mask_indices
    from polyad._index_tricks import mgrid as mgrid
    from polyad._index_tricks import ogrid as ogrid
    from polyad._index_tricks import r_ as r_
    from polyad._index_tricks import s_ as s_
    from polyad._inspection import __array_namespace_info__ as __array_namespace_info__
    from polyad._inspection import finfo as finfo
    from polyad._inspection import iinfo as iinfo
    from polyad._inspection import isdtype as isdtype
    from polyad._integers import base_repr as base_repr
    from polyad._integers import binary_repr as binary_repr
    from polyad._iteration import broadcast as broadcast
    from polyad._iteration import flatiter as flatiter
    from polyad._iteration import ndenumerate as ndenumerate
    from polyad._iteration import ndindex as ndindex
    from polyad._nditer import nditer as nditer
    from polyad._poly1d import poly1d as poly1d
    from polyad._printing import printoptions as printoptions
    from polyad._scalar_types import isscalar as isscalar
    from polyad._scalar_types import issubdtype as issubdtype
    from polyad._scalar_types import iterable as iterable
    from polyad._scalar_types import mintypecode as mintypecode
    from polyad._scalar_types import typecodes as typecodes
    from polyad._script import eagerly as eagerly
    from polyad._script import script as script
    from polyad._transforms import checkpoint as checkpoint
    from polyad._transforms import custom_vjp as custom_vjp
    from polyad._transforms import explain as explain
    from polyad._transforms import explain_kernels as explain_kernels
    from polyad._transforms import grad as grad
    from polyad._transforms import hessian as hessian
    from polyad._transforms import jacobian as jacobian
    from polyad._transforms import jit as jit
    from polyad._transforms import jvp as jvp
    from polyad._transforms import value_and_grad as value_and_grad
    from polyad._transforms import vjp as vjp
    from polyad._transforms import vmap as vmap
    from polyad._vectorize import vectorize as vectorize
else:
    _HOMES = {name: module for module, names in _LAZY.items() for name in names.split()}
    __all__ = [name for name in [*globals(), *_HOMES] if not name.startswith("_")]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise _import_module("polyad._left_out").missing(name)
        module = _import_module(f"polyad.{_HOMES[name]}")
        found = globals()[name] = module if name == _HOMES[name] else getattr(module, name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
