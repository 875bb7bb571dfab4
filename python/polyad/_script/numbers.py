"""Python's own arithmetic and the module `math`, on numbers that may be traced."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import polyad as pa
from polyad._native import _script as native
from polyad._script.kinds import FLOAT, INT, chosen, is_number, kind_of, negation, truth
from polyad._script.tracing import Tracing

BINARY: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Pow: "pow"},
    **{ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift"},
    **{ast.RShift: "rshift", ast.BitOr: "or", ast.BitXor: "xor", ast.BitAnd: "and"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


def binary(tracing: Tracing, name: str, a: Any, b: Any, is_in_place: bool = False) -> Any:
    """The operator with this `name`."""
    if (native.is_traced(a) or native.is_traced(b)) and is_number(a) and is_number(b):
        if name in ("truediv", "floordiv", "mod"):
            tracing.require(b != 0, ZeroDivisionError("division by zero"))
        if name == "pow":
            return _power(tracing, a, b)
    return getattr(operator, f"__{'i' if is_in_place else ''}{name}__")(a, b)


def _is_whole(number: Any) -> bool:
    return native.describe(number)[1].kind in "biu"


def _power(tracing: Tracing, a: Any, b: Any) -> Any:
    is_known = not native.is_traced(b)
    if _is_whole(a) and _is_whole(b):
        if is_known and 0 < b <= 4:
            return math.prod([a] * b)
        return to_float(a) ** b if is_known and b < 0 else a**b
    is_real = native.describe(a)[1].kind != "c" and native.describe(b)[1].kind != "c"
    if is_real and not (is_known and b >= 0):
        is_pole = pa.logical_and(a == 0, b < 0)
        tracing.require(negation(truth(is_pole)), ZeroDivisionError("zero to a negative power"))
    if is_real and not _is_whole(b) and not (is_known and b % 1 == 0):
        message = "a negative number to a fractional power is complex; use `complex` for it"
        tracing.require(negation(truth(pa.logical_and(a < 0, b % 1 != 0))), ValueError(message))
    return a**b


def _real(x: Any) -> Any:
    kind = kind_of(x)
    if kind and kind.dtype.kind == "c":
        raise TypeError(f"{kind} is not a real number; take `real` or `abs` first")
    return x


def to_float(x: Any) -> Any:
    return native.as_number(_real(x), FLOAT) if native.is_traced(x) else float(x)


def to_int(tracing: Tracing, x: Any, rounding: Callable[[Any], Any] = pa.trunc) -> Any:
    if not _is_whole(_real(x)):
        tracing.require(truth(x == x), ValueError("cannot convert float NaN to integer"))
        x = rounding(x)
    return native.as_number(x, INT)


def to_number(x: Any) -> Any:
    """`x.item()`."""
    dtype = native.describe(x)[1]
    return native.as_number(x, {"u": INT, "i": INT, "f": FLOAT}.get(dtype.kind, _wide(dtype)))


def _wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(complex if dtype.kind == "c" else bool if dtype.kind == "b" else float)


# For each function of floats, its ufunc and the test of what is outside its domain.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any] | None]] = {
    **{name: (getattr(pa, name), pa.isinf) for name in ("sin", "cos", "tan")},
    **{name: (getattr(pa, name), lambda x: x <= 0) for name in ("log", "log2", "log10")},
    **{name: (getattr(pa, name), lambda x: abs(x) > 1) for name in ("asin", "acos")},
    **{
        name: (getattr(pa, name), None)
        for name in "atan atan2 asinh tanh sinh cosh exp exp2 expm1 hypot copysign cbrt fabs "
        "degrees radians".split()
    },
    "sqrt": (pa.sqrt, lambda x: x < 0),
    "log1p": (pa.log1p, lambda x: x <= -1),
    "acosh": (pa.acosh, lambda x: x < 1),
    "atanh": (pa.atanh, lambda x: abs(x) >= 1),
    "fmod": (pa.fmod, lambda x, y: pa.isinf(x) | (y == 0)),
    "pow": (pa.pow, lambda x, y: ((x < 0) & (y % 1 > 0)) | ((x == 0) & (y < 0))),
    "erf": (pa.special.erf, None),
    "erfc": (pa.special.erfc, None),
}
_MAY_OVERFLOW = {"exp", "exp2", "expm1", "sinh", "cosh", "pow"}


def from_math(tracing: Tracing, name: str, args: list[Any]) -> Any:
    """What a function of `math` gives, or `NotImplemented` if it must be called when that runs."""
    match name, args:
        case "floor" | "ceil" | "trunc", [x]:
            return to_int(tracing, x, getattr(pa, name))
        case "isnan" | "isinf" | "isfinite", [x]:
            return truth(getattr(pa, name)(to_float(x)))
        case "log", [x, base]:
            x, base = (from_math(tracing, name, [own]) for own in (x, base))
            return binary(tracing, "truediv", x, base)
        case "gcd" | "lcm", [a, b]:
            return native.as_number(getattr(pa, name)(a, b), INT)
        case "isqrt", [n] if _is_whole(n):
            tracing.require(truth(n >= 0), ValueError("isqrt() argument must be nonnegative"))
            # The root of the nearest float is at most one too large.
            root = pa.sqrt(to_float(n)).astype(INT)
            return native.as_number(root - (root * root > n), INT)
        case "prod", [tuple() | list() as factors]:
            return math.prod(factors)
    function, is_outside = _FUNCTIONS.get(name, (None, None))
    if function is None or len(args) != getattr(function, "nin", 1):
        return NotImplemented
    args = [*map(to_float, args)]
    if is_outside is not None:
        tracing.require(negation(truth(is_outside(*args))), ValueError("math domain error"))
    result = to_float(function(*args))
    if name in _MAY_OVERFLOW:
        was_finite = pa.isfinite(args[0]) & pa.isfinite(args[-1])
        fits = chosen(truth(was_finite), negation(truth(pa.isinf(result))), True)
        tracing.require(fits, OverflowError("math range error"))
    return result
