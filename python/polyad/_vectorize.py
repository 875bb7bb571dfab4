"""`vectorize`: calling a Python function for each element, or each sub-array, of its arguments."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from polyad import _native as native
from polyad._applying import subarrays
from polyad._native import Array

_Function: TypeAlias = Callable[..., Any]
_Shape: TypeAlias = tuple[int, ...]
# The names of the core axes of each argument or result.
_Cores: TypeAlias = list[tuple[str, ...]]

_CORE = r"\((\w+(,\w+)*)?\)"
_SIGNATURE = rf"{_CORE}(,{_CORE})*->{_CORE}(,{_CORE})*"


class vectorize:
    """`pyfunc`, called for each element of its broadcast arguments. It also works as a decorator.

    The loop runs in Python; `vmap` maps a function of arrays without one.

    `otypes` gives the dtype of each result. Without it they are those of an extra first call,
    whose result is reused if `cache` is true. The arguments whose positions or names are in
    `excluded` are passed whole. With a `signature` such as `"(n),(n)->()"`, each call takes and
    gives sub-arrays.
    """

    def __init__(
        self,
        pyfunc: _Function | None = None,
        otypes: str | Iterable[DTypeLike] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if otypes is not None and not isinstance(otypes, Iterable):
            raise ValueError(f"vectorize: `otypes` is {otypes!r}; pass a list of dtypes")
        self.otypes = otypes if otypes is None or isinstance(otypes, str) else list(otypes)
        self.excluded, self.cache, self.signature = set(excluded or ()), cache, signature
        self.pyfunc, self._doc = pyfunc, doc
        self._cores = None if signature is None else _parse(signature)
        self._dtypes()
        if pyfunc is not None:
            self._wrap(pyfunc)

    def _wrap(self, pyfunc: _Function) -> None:
        if not callable(pyfunc):
            raise TypeError(f"vectorize: {pyfunc!r} is not callable; pass options by keyword")
        self.pyfunc = pyfunc
        functools.update_wrapper(self, pyfunc, updated=())
        self.__doc__ = self._doc or self.__doc__

    def _dtypes(self) -> list[np.dtype[Any]] | None:
        if self.otypes is None:
            return None
        return [native.result_type(one) for one in self.otypes]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is None:
            if len(args) != 1 or kwargs:
                raise TypeError("vectorize: there is no function yet; pass just the function")
            self._wrap(args[0])
            return self
        function, mapped = _with_positional(self.pyfunc, args, kwargs, self.excluded)
        if not mapped:
            return function()
        if self._cores is None:
            results = _map_elements(function, mapped, self._dtypes(), self.cache)
        else:
            results = _map_subarrays(function, mapped, self._dtypes(), *self._cores)
        return results[0] if len(results) == 1 else tuple(results)


def _with_positional(
    function: _Function, args: Sequence[Any], kwargs: dict[str, Any], excluded: set[int | str]
) -> tuple[_Function, Sequence[Any]]:
    """A function of only the arguments that are mapped, and those arguments."""
    if not kwargs and not excluded:
        return function, args
    positions = [position for position in range(len(args)) if position not in excluded]
    names = [name for name in kwargs if name not in excluded]
    arguments, options = list(args), dict(kwargs)
    slots: list[tuple[Any, Any]] = [(arguments, position) for position in positions]
    slots += [(options, name) for name in names]

    def call(*values: Any) -> Any:
        for which, (holder, key) in enumerate(slots):
            holder[key] = values[which]
        return function(*arguments, **options)

    return call, [holder[key] for holder, key in slots]


def _operand(value: Any) -> Any:
    """An array of ours, or else one of NumPy's that holds the objects which are not numbers."""
    try:
        return native.asarray(value)
    except TypeError:
        return np.asarray(value, object)


def _elements(x: Any, shape: _Shape) -> Iterable[Any]:
    """The elements of `x` broadcast to `shape`, as Python's own numbers if they can be read."""
    if x.size == 1 and math.prod(shape) > 1:
        return itertools.repeat(next(iter(_elements(x, x.shape))), math.prod(shape))
    flat = (native if isinstance(x, Array) else np).broadcast_to(x, shape).ravel()
    try:
        numbers: Iterable[Any] = flat.tolist()
    except native.TraceError:
        # Traced scalars of the dtypes that Python's numbers have, so that they round alike.
        numbers = flat.astype(
            {"b": bool, "i": int, "u": int, "c": complex}.get(x.dtype.kind, float)
        )
    return numbers


def _map_elements(
    function: _Function, arguments: Sequence[Any], dtypes: list[Any] | None, cache: bool
) -> list[Array]:
    arrays = [_operand(one) for one in arguments]
    shape = native.broadcast_shapes(*(x.shape for x in arrays))
    columns, results = [iter(_elements(x, shape)) for x in arrays], []
    if dtypes is None:
        _check_not_empty(shape)
        # Scalars of the arguments' own dtypes, so that `float32` in gives `float32` out.
        first = function(*(x[(0,) * x.ndim] for x in arrays))
        parts = first if isinstance(first, tuple) else (first,)
        dtypes = [native.asarray(part).dtype for part in parts]
        if cache:
            results.append(first)
            columns = [itertools.islice(column, 1, None) for column in columns]
    results.extend(map(function, *columns))
    if len(dtypes) == 1:
        outputs = [results]
    else:
        results = [_several(result, len(dtypes)) for result in results]
        outputs = [[result[which] for result in results] for which in range(len(dtypes))]
    device = next((x.device for x in arrays if x.device != "cpu"), None)
    vectors = [
        native.asarray(values, dtype, device=device)
        for values, dtype in zip(outputs, dtypes, strict=True)
    ]
    for vector in vectors:
        if vector.ndim > 1:
            raise ValueError(
                f"vectorize: each result has shape {vector.shape[1:]}; return one number, or pass "
                'a `signature` such as "()->(n)"'
            )
    return [vector.reshape(shape) for vector in vectors]


def _check_not_empty(shape: _Shape) -> None:
    if 0 in shape:
        raise ValueError(
            f"vectorize: shape {shape} has no element whose result would give the dtype; "
            "pass `otypes`"
        )


def _several(result: Any, count: int) -> tuple[Any, ...]:
    parts = result if isinstance(result, tuple) else (result,)
    if len(parts) != count:
        raise ValueError(
            f"vectorize: wrong number of outputs, {len(parts)}; return a tuple of {count}"
        )
    return parts


def _parse(signature: str) -> tuple[_Cores, _Cores]:
    packed = "".join(signature.split())
    if not re.fullmatch(_SIGNATURE, packed):
        raise ValueError(
            f'vectorize: {signature!r} is no signature; write one like "(m,n),(n)->(m)"'
        )
    inputs, outputs = (
        [tuple(re.findall(r"\w+", core)) for core in re.findall(r"\(.*?\)", side)]
        for side in packed.split("->")
    )
    return inputs, outputs


def _match_core(lengths: dict[str, int], core: tuple[str, ...], shape: _Shape) -> _Shape:
    """Notes the `lengths` of the last axes of `shape` under their names, and gives the others."""
    split = len(shape) - len(core)
    if split < 0:
        raise ValueError(
            f"vectorize: shape {shape} does not have enough dimensions for the core axes {core}"
        )
    for name, length in zip(core, shape[split:], strict=True):
        if lengths.setdefault(name, length) != length:
            raise ValueError(
                f"vectorize: inconsistent size for core dimension {name!r}: "
                f"{length} and {lengths[name]}"
            )
    return shape[:split]


def _map_subarrays(
    function: _Function,
    arguments: Sequence[Any],
    dtypes: list[Any] | None,
    inputs: _Cores,
    outputs: _Cores,
) -> list[Array]:
    if len(arguments) != len(inputs):
        raise TypeError(
            f"vectorize: wrong number of positional arguments, {len(arguments)}; "
            f"the signature has {len(inputs)}"
        )
    if dtypes is not None and len(dtypes) != len(outputs):
        raise ValueError(
            f"vectorize: there are {len(dtypes)} `otypes`; the signature has {len(outputs)} results"
        )
    lengths: dict[str, int] = {}
    arrays = list(zip(map(native.asarray, arguments), inputs, strict=True))
    shape = native.broadcast_shapes(*(_match_core(lengths, core, x.shape) for x, core in arrays))
    whole = [native.broadcast_to(x, shape + x.shape[x.ndim - len(core) :]) for x, core in arrays]

    def allocate(dtypes: list[Any]) -> list[Array]:
        if unknown := {name for core in outputs for name in core} - lengths.keys():
            raise ValueError(
                f"vectorize: shape {shape} has no element whose result would give the new output "
                f"dimensions {sorted(unknown)}; handle an empty array apart"
            )
        shapes = [(math.prod(shape), *(lengths[name] for name in core)) for core in outputs]
        pairs = zip(shapes, dtypes, strict=True)
        return [native.empty(one, dtype, device=whole[0].device) for one, dtype in pairs]

    def checked(result: Any) -> list[Array]:
        parts = [native.asarray(part) for part in _several(result, len(outputs))]
        for part, core in zip(parts, outputs, strict=True):
            if _match_core(lengths, core, part.shape):
                raise ValueError(f"vectorize: a result has shape {part.shape}, not the axes {core}")
        return parts

    results = map(function, *(subarrays(x[()] if not shape else x, len(shape)) for x in whole))
    if dtypes is None:
        _check_not_empty(shape)
    first = [] if 0 in shape else checked(next(results))
    stacks = allocate(dtypes or [part.dtype for part in first])
    # The usual result is one number, or one array of the shape that the first had.
    usual = stacks[0].shape[1:] if len(stacks) == 1 else None
    for position, result in enumerate(itertools.chain([tuple(first)] if first else [], results)):
        if (() if type(result) in (float, int) else getattr(result, "shape", ...)) == usual:
            stacks[0][position] = result
            continue
        for stack, part in zip(stacks, checked(result), strict=True):
            stack[position] = part
    return [stack.reshape(shape + stack.shape[1:]) for stack in stacks]
