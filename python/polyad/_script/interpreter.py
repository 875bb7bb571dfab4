"""Calling functions, by interpreting those that are the user's."""

import ast
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any

from polyad._native import Array, TraceError
from polyad._script import library, swaps
from polyad._script.outside import constant, free_variable
from polyad._script.sequences import Items
from polyad._script.source import Definition, definition_of, effects_of
from polyad._script.statements import Statements
from polyad._script.tracing import FLOW, GOES_ON, RESULT, Frame
from polyad._script.values import IGNORED, UNBOUND

_DEEPEST = 24
_LIBRARIES = ("polyad", "numpy", "scipy", "random")

# Each builtin that takes an iterable, as a function. `EACH` stands for the loops of a
# comprehension around its body, `ITEM` for what that yields, and `_option` for a start or a key.
_EXTREME = """
_best = _least = None
if EACH:
    _item = ITEM
    _rank = _item if _option is None else _option(_item)
    if _least is None or _rank {} _least:
        _best, _least = _item, _rank
if _least is None:
    raise ValueError("the iterable is empty")
return _best
"""
_SUM = """
_total = 0 if _option is None else _option
if EACH:
    _total = _total + ITEM
return _total
"""
_FOLDS = {
    "sum": _SUM,
    "any": "if EACH:\n    if ITEM:\n        return True\nreturn False",
    "all": "if EACH:\n    if not ITEM:\n        return False\nreturn True",
    "list": "_items = []\nif EACH:\n    _items.append(ITEM)\nreturn _items",
    "min": _EXTREME.format("<"),
    "max": _EXTREME.format(">"),
}
_EACH_ITEM = "(_own for _own in _iterable)"


@functools.lru_cache(256)
def _fold(name: str, source: ast.ListComp | ast.GeneratorExp | None, line: int) -> ast.FunctionDef:
    own: Any = source or ast.parse(_EACH_ITEM, mode="eval").body
    body = "".join(f"    {line}\n" for line in _FOLDS[name].splitlines())
    function = ast.parse(f"def {name}(_iterable, _option):\n{body}").body[0]
    assert isinstance(function, ast.FunctionDef)
    for node in [*ast.walk(function), *(() if source else ast.walk(own))]:
        node.lineno = line  # type: ignore[union-attr]

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Any:
            return own.elt if node.id == "ITEM" else node

        def visit_If(self, node: ast.If) -> Any:
            self.generic_visit(node)
            if ast.unparse(node.test) != "EACH":
                return node
            inner = node.body
            for loop in reversed(own.generators):
                for test in reversed(loop.ifs):
                    inner = [ast.copy_location(ast.If(test, inner, []), node)]
                inner = [ast.copy_location(ast.For(loop.target, loop.iter, inner, []), node)]
            return inner

    Filling().visit(function)
    return function


@dataclass(eq=False)
class Closure:
    """A function that is defined in a scripted one."""

    interpreter: "Interpreter"
    node: Definition
    frame: Frame
    defaults: list[Any]
    keyword_defaults: dict[str, Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.interpreter.call(self, [*args], kwargs)

    def look_up(self, name: str) -> Any:
        if name not in self.frame.locals:
            return self.frame.look_up(name)
        return self.interpreter.usable(f"`{name}`", self.frame.variables.get(name, UNBOUND))


@dataclass(eq=False)
class Generator:
    """A generator expression, which is run by the builtin that takes it."""

    interpreter: "Interpreter"
    node: ast.GeneratorExp

    def __iter__(self) -> Any:
        return iter(self.interpreter.fold("list", self.node))


def _bound(node: Definition, defaults: Any, keyword_defaults: Any, args: Any, kwargs: Any) -> Any:
    """The value of each parameter."""
    own, make = node.args, inspect.Parameter
    names = [parameter.arg for parameter in own.posonlyargs + own.args]
    given = dict(zip(reversed(names), reversed(defaults), strict=False)) | keyword_defaults
    kinds: dict[str, Any] = dict.fromkeys(names, make.POSITIONAL_OR_KEYWORD)
    kinds |= {own.vararg.arg: make.VAR_POSITIONAL} if own.vararg else {}
    kinds |= {parameter.arg: make.KEYWORD_ONLY for parameter in own.kwonlyargs}
    kinds |= {own.kwarg.arg: make.VAR_KEYWORD} if own.kwarg else {}
    parameters = [make(n, kind, default=given.get(n, make.empty)) for n, kind in kinds.items()]
    bound = inspect.Signature(parameters).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


class Interpreter(Statements):
    def closure(self, node: Definition) -> Closure:
        pairs = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        keywords = {parameter.arg: self.optional(value) for parameter, value in pairs if value}
        defaults = [*map(self.optional, node.args.defaults)]
        return Closure(self, node, self.tracing.frame, defaults, keywords)

    def comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Any:
        return (
            Generator(self, node) if isinstance(node, ast.GeneratorExp) else self.fold("list", node)
        )

    def fold(self, name: str, source: Any, iterable: Any = None, option: Any = None) -> Any:
        """One of `_FOLDS`, over a comprehension's `source` or else over an `iterable`."""
        assert self.tracing.site is not None
        function = self.closure(_fold(name, source, self.tracing.site.line))
        return function(iterable, option)

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        outside = self.tracing.outside
        # A scripted function, or one of Numba's, is taken in.
        if not isinstance(function, FunctionType):
            function = getattr(function, "py_func", function)
        is_users = library.package_of(function).partition(".")[0] not in _LIBRARIES
        match function:
            case Closure(_, node, frame, defaults, keywords):
                variables = _bound(node, defaults, keywords, args, kwargs)
                return self._run(node, frame.filename, function.look_up, variables)
            case FunctionType() if is_users:
                return self._function(function, args, kwargs)
            case MethodType(__func__=unbound, __self__=owner) if outside.path_of(owner):
                return self.call(unbound, [owner, *args], kwargs)
            case functools.partial():
                parts = (constant(function).attribute(n) for n in ("func", "args", "keywords"))
                inner, given, keywords = map(outside.read, parts)
                return self.call(inner, [*given, *args], keywords | kwargs)
            case type() if hasattr(function, "_make"):
                return function(*args, **kwargs)
        if outside.path_of(function) and not isinstance(function, type) and is_users:
            return self.call(self.attribute(function, "__call__"), args, kwargs)
        args, name = [*map(self.present, args)], getattr(function, "__name__", "")
        if function in (sum, any, all, min, max) and args:
            options = [*args[1:], *kwargs.values()]
            is_fold = (
                len(options) <= 1 if function is sum else not args[1:] and {*kwargs} <= {"key"}
            )
            if is_fold and isinstance(args[0], Generator):
                return self.fold(name, args[0].node, None, *options)
            if is_fold and (
                kwargs or isinstance(args[0], Items | Array) or library.is_traced(args)
            ):
                return self.fold(name, None, args[0], *options)
        result = library.call(self.tracing, function, args, kwargs)
        if result is NotImplemented:
            raise TraceError(
                f"`{name or function}` cannot be compiled here; "
                "call it outside the scripted function, or through `polyad.eagerly`"
            )
        return result

    def _function(self, function: FunctionType, args: list[Any], kwargs: dict[str, Any]) -> Any:
        outside, node = self.tracing.outside, definition_of(function)

        def look_up(name: str) -> Any:
            try:
                value = outside.read(free_variable(function, name))
            except (KeyError, ValueError):
                raise NameError(f"name {name!r} is not defined") from None
            return self.usable(f"`{name}`", value)

        itself = constant(function)
        defaults = function.__defaults__ and outside.read(itself.attribute("__defaults__"))
        keywords = function.__kwdefaults__ and outside.read(itself.attribute("__kwdefaults__"))
        variables = _bound(node, defaults or (), keywords or {}, args, kwargs)
        return self._run(node, function.__code__.co_filename, look_up, variables)

    def _run(
        self, node: Definition, filename: str, look_up: Callable[[str], Any], variables: Any
    ) -> Any:
        tracing, name = self.tracing, getattr(node, "name", "<lambda>")
        if sum(frame.name == name for frame in tracing.frames) >= _DEEPEST:
            raise TraceError(
                f"`{name}` keeps calling itself; write a loop, with a stack if need be"
            )
        names, caller = effects_of(node).assigned | {*variables}, tracing.site
        variables = {**variables, FLOW: GOES_ON, RESULT: IGNORED}
        tracing.frames.append(Frame(filename, name, caller, names, look_up, variables))
        body = node.body if isinstance(node, ast.FunctionDef) else [ast.Return(node.body)]
        end = ast.Return(None)
        for statement in (body[0], end):
            statement.lineno = getattr(statement, "lineno", node.lineno)
        self.block([*body, end])
        result = swaps.undo(tracing, self.variables[RESULT])
        tracing.frames.pop()
        tracing.move_to(caller)
        return self.usable(f"the result of `{name}`", result)
