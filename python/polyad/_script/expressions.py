"""Evaluating expressions."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from types import FunctionType, MethodType
from typing import Any

import polyad as pa
from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script import library, numbers, sequences
from polyad._script.branches import fork
from polyad._script.kinds import kind_of, negation, truth
from polyad._script.outside import polyad_for
from polyad._script.tracing import Restart, Tracing
from polyad._script.values import IGNORED, UNBOUND, Lapsed, Maybe, Unusable, leaves

_CANNOT_FAIL = (ast.Name, ast.Constant, ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Load)
_CANNOT_FAIL_OPERATORS = (ast.Add, ast.Sub, ast.cmpop, ast.boolop, ast.unaryop)


def unsupported(node: ast.AST) -> TraceError:
    text = ast.unparse(node).partition("\n")[0]
    return TraceError(f"`{text}` cannot be compiled; move it out of the scripted function")


class Expressions(ABC):
    def __init__(self, tracing: Tracing) -> None:
        self.tracing = tracing

    @abstractmethod
    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any: ...

    @abstractmethod
    def closure(self, node: ast.Lambda | ast.FunctionDef) -> Any: ...

    @abstractmethod
    def comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Any: ...

    def value(self, node: ast.expr) -> Any:
        """The value of an expression, for an operation that does not take `None`."""
        return self.present(self.optional(node))

    def present(self, value: Any) -> Any:
        if isinstance(value, Maybe):
            self.tracing.require(value.is_present, TypeError("the value is None"))
            return value.value
        return value

    def optional(self, node: ast.expr) -> Any:
        """The value of an expression, which may be `None` on some paths."""
        self.tracing.at(node)
        match node:
            case ast.Name(name):
                return self.look_up(name)
            case ast.Constant(value):
                return value
            case ast.Subscript(whole, key):
                return self.item(*self._operands(node, whole, key))
            case ast.BinOp(left, op, right):
                return self.binary(op, *self._operands(node, left, right))
            case ast.Tuple(items):
                return tuple(self.spread(items, self.optional))
            case ast.List(items):
                return self.tracing.made(self.spread(items, self.optional))
            case ast.Slice(start, stop, step):
                return slice(*(end and self.value(end) for end in (start, stop, step)))
            case ast.Attribute(owner, name):
                return self.attribute(self._operands(node, owner)[0], name)
            case ast.Call():
                return self._call(node)
            case ast.Compare(left, ops, others):
                return self._compare(self.optional(left), ops, others)
            case ast.UnaryOp(ast.Not(), operand):
                return negation(self.condition(operand))
            case ast.UnaryOp(op, operand):
                return numbers.UNARY[type(op)](*self._operands(node, operand))
            case ast.BoolOp(op, operands):
                return self._short_circuit(op, operands, self.optional)
            case ast.IfExp(test, yes, no):
                arms = lambda: self.optional(yes), lambda: self.optional(no)
                return self.usable(
                    "the expression", fork(self.tracing, self.condition(test), *arms)
                )
            case ast.NamedExpr(target, source):
                value = self.tracing.frame.variables[target.id] = self.optional(source)
                return value
            case ast.Dict(keys, values) if all(keys):
                pairs = zip(filter(None, keys), values, strict=True)
                return self.tracing.made({self.value(k): self.optional(v) for k, v in pairs})
            case ast.JoinedStr(parts):
                return self._text(parts)
            case ast.Lambda():
                return self.closure(node)
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehension(node)
        raise unsupported(node)

    def _operands(self, node: ast.expr, *operands: ast.expr) -> list[Any]:
        values = [self.value(operand) for operand in operands]
        self.tracing.at(node)
        return values

    def spread(self, nodes: list[ast.expr], evaluate: Callable[[ast.expr], Any]) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += sequences.items_of(self.value(node.value))
            else:
                values.append(evaluate(node))
        return values

    def look_up(self, name: str) -> Any:
        frame = self.tracing.frame
        if name not in frame.locals:
            return frame.look_up(name)
        return self.usable(f"`{name}`", frame.variables.get(name, UNBOUND))

    def usable(self, subject: str, value: Any) -> Any:
        """A variable's `value`, once it is checked."""
        tracing = self.tracing
        if value is UNBOUND or (isinstance(value, Maybe) and value.otherwise is UNBOUND):
            is_bound = isinstance(value, Maybe) and value.value is not IGNORED and value.is_present
            tracing.require(is_bound, UnboundLocalError(f"{subject} has not been assigned"))
            value = value.value
        match value.value if isinstance(value, Maybe) else value:
            case Lapsed(loop, name):
                tracing.hints.carried.add((loop, name))
                raise Restart
            case Unusable(reason):
                raise TraceError(f"{subject} is {reason}; give it one type, or use two names")
        for leaf in leaves(value):
            if isinstance(leaf, Array):
                tracing.doubts.use(leaf)
        return value

    def binary(self, op: ast.AST, a: Any, b: Any, is_in_place: bool = False) -> Any:
        name = numbers.BINARY[type(op)]
        if is_in_place and isinstance(a, list | dict | set):
            self.tracing.check_may_change(a)
        result = library.lifted(numbers.binary(self.tracing, name, a, b, is_in_place))
        native.check_lengths()
        is_new_list = isinstance(result, list) and result is not a
        return self.tracing.made(result) if is_new_list else result

    def item(self, whole: Any, key: Any) -> Any:
        if isinstance(whole, tuple | list | range):
            result = sequences.item_of(whole, key)
            return self.tracing.made(result) if isinstance(key, slice) else result
        if self.tracing.outside.path_of(whole):
            return self.call(self.attribute(whole, "__getitem__"), [key], {})
        if isinstance(whole, dict | str):
            return whole[key]
        return library.on_arrays(self.tracing, whole.__getitem__, [key], {})

    def attribute(self, owner: Any, name: str) -> Any:
        path = self.tracing.outside.path_of(owner)
        if path is None:
            value = polyad_for(getattr(owner, name))
            native.check_lengths()
            return library.lifted(value) if isinstance(value, Array) and kind_of(owner) else value
        match getattr(type(owner), name, None):
            case property(fget=FunctionType() as getter):
                return self.call(MethodType(getter, owner), [], {})
        return self.usable(f"`{name}`", self.tracing.outside.read(path.attribute(name)))

    def _call(self, node: ast.Call) -> Any:
        function, args = self.value(node.func), self.spread(node.args, self.optional)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.optional(keyword.value)
            kwargs |= {keyword.arg: value} if keyword.arg else value
        self.tracing.at(node)
        return self.call(function, args, kwargs)

    def _text(self, parts: list[ast.expr]) -> Any:
        template, values = "", []
        for part in parts:
            if isinstance(part, ast.FormattedValue):
                values.append(self.value(part.value))
                conversion = "" if part.conversion < 0 else f"!{chr(part.conversion)}"
                spec = self.value(part.format_spec) if part.format_spec else ""
                template += f"{{{conversion}:{spec}}}"
            else:
                template += self.value(part).replace("{", "{{").replace("}", "}}")
        return (
            library.Text(template, values)
            if library.is_traced(values)
            else template.format(*values)
        )

    def condition(self, node: ast.expr) -> Any:
        """The truth of an expression: a boolean, which may be traced."""
        if isinstance(node, ast.BoolOp):
            return self._short_circuit(node.op, node.values, self.condition)
        return self._truth(self.optional(node))

    def _truth(self, value: Any) -> Any:
        if isinstance(value, Maybe):
            return fork(self.tracing, value.is_present, lambda: truth(value.value), lambda: False)
        return truth(value.length() if isinstance(value, sequences.Items) else value)

    def _cannot_fail(self, nodes: list[ast.expr]) -> bool:
        """Whether they are so simple that computing them needlessly does no harm."""
        variables = self.tracing.frame.variables

        def is_simple(node: ast.AST) -> bool:
            if isinstance(node, ast.Name):
                kind = kind_of(variables.get(node.id))
                return kind is not None and not kind.is_array
            return isinstance(node, _CANNOT_FAIL + _CANNOT_FAIL_OPERATORS)

        return all(is_simple(part) for node in nodes for part in ast.walk(node))

    def _short_circuit(
        self, op: ast.boolop, nodes: list[ast.expr], evaluate: Callable[[ast.expr], Any]
    ) -> Any:
        first, is_and = evaluate(nodes[0]), isinstance(op, ast.And)
        if len(nodes) == 1:
            return first
        holds = self._truth(first)

        def rest() -> Any:
            return self._short_circuit(op, nodes[1:], evaluate)

        if evaluate != self.condition:
            arms = rest, lambda: first
        elif native.is_traced(holds) and self._cannot_fail(nodes[1:]):
            return holds & rest() if is_and else holds | rest()
        else:
            arms = rest, lambda: not is_and
        return self.usable(
            "the expression", fork(self.tracing, holds, *arms[:: 1 if is_and else -1])
        )

    def _compare(self, left: Any, ops: list[ast.cmpop], others: list[ast.expr]) -> Any:
        right = self.optional(others[0])
        result = self._compared(ops[0], left, right)
        if len(ops) == 1:
            return result

        def rest() -> Any:
            return self._compare(right, ops[1:], others[1:])

        if native.is_traced(result) and self._cannot_fail(others[1:]):
            return truth(result) & rest()
        return fork(self.tracing, truth(result), rest, lambda: result)

    def _compared(self, op: ast.cmpop, a: Any, b: Any) -> Any:
        match op:
            case ast.IsNot() | ast.NotIn():
                return negation(
                    self._compared(ast.Is() if isinstance(op, ast.IsNot) else ast.In(), a, b)
                )
            case ast.Is() if isinstance(a, Maybe) and b is None:
                return negation(a.is_present)
            case ast.Is() if library.is_traced([a, b]) and a is not None and b is not None:
                raise TraceError("the identity of a traced value is not known; compare with `==`")
            case ast.Is():
                return a is b
        a, b = self.present(a), self.present(b)
        if not isinstance(op, ast.In):
            return self.binary(op, a, b)
        if isinstance(b, Array):
            return truth(pa.any(b == a))
        if not library.is_traced([a, b]) or isinstance(b, dict):
            return a in b
        return reduce(lambda found, x: found | truth(a == x), sequences.items_of(b), False)
