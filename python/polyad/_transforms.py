"""Functions of functions: derivatives, mapping and compiling.

The native module traces a tuple of nested arrays. Here the options say which arguments go in it.
"""

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any, Generic, ParamSpec, TypeVar, overload

from polyad import _native

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Function = Callable[..., Any]
_Argnums = int | Sequence[int]
_Argnames = str | Iterable[str]

# How many sets of static values keep their programs. Each set keeps as many programs.
_MOST_STATIC_VALUES = 64


def _numbers(argnums: Any) -> list[int]:
    return list(map(operator.index, [argnums] if isinstance(argnums, Integral) else argnums))


def _positions(name: str, argnums: _Argnums, count: int) -> list[int]:
    """`argnums` among `count` positional arguments, counted from the first."""
    numbers = _numbers(argnums)
    if not all(-count <= number < count for number in numbers):
        raise TypeError(
            f"{name}: argument numbers {argnums} do not fit a call with {count} positional "
            "arguments; pass those arguments by position"
        )
    positions = [number % count for number in numbers]
    if len(set(positions)) < len(positions):
        raise ValueError(f"{name}: argument numbers {argnums} repeat; name each once")
    return positions


def _of_some(
    fun: _Function, positions: Sequence[int], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[_Function, tuple[Any, ...]]:
    """`fun` as a function of the arguments at `positions` alone, and those arguments."""

    # A transform leaves its arguments as they are, so a scripted function writes to copies.
    fun = getattr(fun, "on_copies", fun)

    def partial(*some: Any) -> Any:
        replaced = dict(zip(positions, some, strict=True))
        return fun(*(replaced.get(at, arg) for at, arg in enumerate(args)), **kwargs)

    return partial, tuple(args[at] for at in positions)


def _selector(argnums: _Argnums) -> _Function:
    """A function that unwraps the tuple of answers if `argnums` is one integer."""
    return operator.itemgetter(0) if isinstance(argnums, Integral) else tuple


def value_and_grad(fun: _Function, argnums: _Argnums = 0, has_aux: bool = False) -> _Function:
    """As `grad`, giving `(value, gradient)`; with `has_aux`, `((value, aux), gradient)`."""

    @functools.wraps(fun)
    def both(*args: Any, **kwargs: Any) -> Any:
        partial, some = _of_some(fun, _positions("grad", argnums, len(args)), args, kwargs)
        value, aux, gradients = _native._value_and_grad(partial, some, has_aux)
        return (value, aux) if has_aux else value, _selector(argnums)(gradients)

    return both


def grad(fun: _Function, argnums: _Argnums = 0, has_aux: bool = False) -> _Function:
    """The function that gives the gradient of `fun`, which returns one real number.

    The gradient has the structure, dtypes and shapes of the argument at `argnums`; for several
    numbers it is a tuple of such. With `has_aux`, `fun` returns a pair whose second part is not
    differentiated, and the new function returns `(gradient, aux)`.
    """
    both = value_and_grad(fun, argnums, has_aux)

    @functools.wraps(fun)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, result = both(*args, **kwargs)
        return (result, value[1]) if has_aux else result

    return gradient


def vjp(fun: _Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)` and its pullback; with `has_aux`, also the auxiliary values.

    The pullback takes a cotangent like the result, and gives a tuple with one for each primal.
    """
    result, pullback, aux = _native._vjp(fun, primals, has_aux)
    return (result, pullback, aux) if has_aux else (result, pullback)


def jvp(
    fun: _Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`fun(*primals)`, and how fast that changes along `tangents`; with `has_aux`, also `aux`."""
    if not all(isinstance(given, tuple | list) for given in (primals, tangents)):
        raise TypeError("jvp: the primals and tangents are not tuples; write `(x,), (tangent,)`")
    if not has_aux:
        return _native._jvp(fun, tuple(primals), tuple(tangents))
    (result, aux), (rates, _) = _native._jvp(fun, tuple(primals), tuple(tangents))
    return result, rates, aux


def jacobian(fun: _Function, argnums: _Argnums = 0, has_aux: bool = False) -> _Function:
    """The function that gives each derivative of `fun`, with the options of `grad`.

    It is nested like the result and, within that, like the argument. Each array has the result's
    axes and then the argument's.
    """

    @functools.wraps(fun)
    def derivatives(*args: Any, **kwargs: Any) -> Any:
        partial, some = _of_some(fun, _positions("jacobian", argnums, len(args)), args, kwargs)
        blocks, aux = _native._jacobian(partial, some, _selector(argnums), has_aux)
        return (blocks, aux) if has_aux else blocks

    return derivatives


def hessian(fun: _Function, argnums: _Argnums = 0, has_aux: bool = False) -> _Function:
    """The `jacobian` of the `jacobian`."""
    return jacobian(jacobian(fun, argnums, has_aux), argnums, has_aux)


def vmap(
    fun: _Function, in_axes: Any = 0, out_axes: Any = 0, *, axis_size: int | None = None
) -> _Function:
    """The function that applies `fun` along an axis of its arguments, and stacks the results.

    `fun` is called once, and each operation there works on the whole batch. `in_axes` is an axis,
    or a tuple with an entry for each positional argument: an axis, `None` for an argument that the
    whole batch shares, or a container of those. `out_axes` says the same of the result. Keyword
    arguments are mapped along their first axis.
    """

    @functools.wraps(fun)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        axes = tuple(in_axes) if isinstance(in_axes, tuple | list) else (in_axes,) * len(args)
        if len(axes) != len(args):
            raise ValueError(
                f"vmap: `in_axes` has {len(axes)} entries for {len(args)} positional arguments; "
                "give one for each"
            )
        positions = [at for at, axis in enumerate(axes) if axis is not None]

        def per_element(some: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return _of_some(fun, positions, args, keywords)[0](*some)

        some, some_axes = (tuple(each[at] for at in positions) for each in (args, axes))
        return _native._vmap(per_element, (some, kwargs), (some_axes, 0), out_axes, axis_size)

    return mapped


def _static_parameters(
    fun: _Function, argnums: _Argnums | None, argnames: _Argnames | None
) -> tuple[set[int], set[str]]:
    """The numbers and names of the static parameters, however each of them is passed."""
    import inspect  # It is slow to import, and seldom needed.

    numbers = set(_numbers(() if argnums is None else argnums))
    names = {argnames} if isinstance(argnames, str) else set(argnames or ())
    if not inspect.isfunction(inspect.unwrap(getattr(fun, "__func__", fun))):
        return numbers, names
    for at, parameter in enumerate(inspect.signature(fun).parameters.values()):
        is_either_way = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        if is_either_way and (at in numbers or parameter.name in names):
            numbers.add(at)
            names.add(parameter.name)
    return numbers, names


@overload
def jit(
    fun: Callable[_P, _R],
    /,
    *,
    static_argnums: _Argnums | None = None,
    static_argnames: _Argnames | None = None,
) -> Callable[_P, _R]: ...
@overload
def jit(
    fun: None = None,
    /,
    *,
    static_argnums: _Argnums | None = None,
    static_argnames: _Argnames | None = None,
) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]: ...
def jit(
    fun: _Function | None = None,
    /,
    *,
    static_argnums: _Argnums | None = None,
    static_argnames: _Argnames | None = None,
) -> _Function:
    """`fun`, compiled into a few passes over memory. Without `fun`, a decorator.

    It is called once for each structure, dtype and shape of its arguments, on values whose
    elements are not known, so it must branch and loop on values with `cond`, `while_loop` and
    `scan`. It is called again once an array or a variable that it captured has changed. Static
    arguments are passed as they are, must be hashable, and get a program for each value.
    """
    if fun is None:
        return functools.partial(
            jit, static_argnums=static_argnums, static_argnames=static_argnames
        )
    if static_argnums is None and static_argnames is None:
        call = _native._Programs((fun,)).call

        @functools.wraps(fun)
        def compiled(*args: Any, **kwargs: Any) -> Any:
            return call(fun, args, kwargs)

        return compiled

    numbers, names = _static_parameters(fun, static_argnums, static_argnames)

    from polyad._captures import exact  # It is slow to import, and seldom needed.

    @functools.lru_cache(_MOST_STATIC_VALUES)
    def programs(_key: Hashable, values: tuple[Any, ...]) -> _native._Programs:
        return _native._Programs((fun, *values))

    @functools.wraps(fun)
    def specialised(*args: Any, **kwargs: Any) -> Any:
        static = [at for at in range(len(args)) if at in numbers or at - len(args) in numbers]
        named = {name: kwargs.pop(name) for name in names & kwargs.keys()}
        values = (*(args[at] for at in static), *named.values())
        try:
            own = programs((*static, *named, exact(values)), values)
        except TypeError as error:
            raise TypeError(f"jit: a static argument has an {error}; use a tuple") from None
        traced = [at for at in range(len(args)) if at not in static]

        def partial(*some: Any, **keywords: Any) -> Any:
            return _of_some(fun, traced, args, named | keywords)[0](*some)

        return own.call(partial, tuple(args[at] for at in traced), kwargs)

    return specialised


def checkpoint(fun: Callable[_P, _R], /, *, static_argnums: _Argnums = ()) -> Callable[_P, _R]:
    """`fun`, whose intermediate values are computed again in the backward pass, and not kept.

    A derivative then holds only its arguments, its captures and its random draws. Under a
    transform it is traced as `jit` would trace it; static arguments are passed as they are.
    """

    @functools.wraps(fun)
    def recomputed(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        static = _positions("checkpoint", static_argnums, len(args))
        traced = [at for at in range(len(args)) if at not in static]

        def partial(some: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return _of_some(fun, traced, args, keywords)[0](*some)

        result: _R = _native._checkpoint(partial, (tuple(args[at] for at in traced), kwargs))
        return result

    return recomputed


def explain(fun: _Function, /, *args: Any, **kwargs: Any) -> str:
    """The program that `jit` makes of `fun` for such arguments, with its fused groups marked."""
    if hasattr(fun, "on_copies"):
        return str(fun.explain(args, kwargs, kernels=False))  # type: ignore[attr-defined]
    return _native._explain(lambda args, kwargs: fun(*args, **kwargs), (args, kwargs))


def explain_kernels(fun: _Function, /, *args: Any, **kwargs: Any) -> str:
    """As `explain`, and each fused group and kernel loop is followed by its kernel."""
    if hasattr(fun, "on_copies"):
        return str(fun.explain(args, kwargs, kernels=True))  # type: ignore[attr-defined]
    return _native._explain_kernels(lambda args, kwargs: fun(*args, **kwargs), (args, kwargs))


class _Rule:
    """The three functions of one `custom_vjp` call. They take only the traced arguments."""

    def __init__(self, function: _Function, forward: _Function, backward: _Function) -> None:
        self.function, self.forward, self.backward = function, forward, backward
        self.inner: list[_Rule] = []


class custom_vjp(Generic[_R]):
    """A function with a derivative of your own, which `defvjp` gives. Use it as a decorator.

    The arguments at `nondiff_argnums` are passed as they are, and may be any objects but traced
    arrays. No function of the three may capture a value that is being differentiated.
    """

    def __init__(self, fun: Callable[..., _R], nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun)
        self._fun = fun
        self._nondiff_argnums = nondiff_argnums
        self._rule: tuple[_Function, _Function] | None = None

    def defvjp(self, fwd: _Function, bwd: _Function) -> None:
        """Sets the derivative.

        `fwd(*args)` returns the result and any residuals. `bwd(*nondiff_args, residuals,
        cotangent)` returns a tuple with a cotangent for each other argument, or `None` for zeros.
        """
        self._rule = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> _R:
        if self._rule is None:
            raise TypeError("custom_vjp: the function has no derivative yet; call `defvjp` first")
        if kwargs:
            import inspect  # It is slow to import, and seldom needed.

            bound = inspect.signature(self._fun).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        fixed = _positions("custom_vjp", self._nondiff_argnums, len(args))
        traced = [at for at in range(len(args)) if at not in fixed]
        fwd, bwd = self._rule
        (function, some), (forward, _) = (
            _of_some(f, traced, args, kwargs) for f in (self._fun, fwd)
        )
        backward = functools.partial(bwd, *(args[at] for at in fixed))
        result: _R = _native._custom_vjp(_Rule(function, forward, backward), some)
        return result
