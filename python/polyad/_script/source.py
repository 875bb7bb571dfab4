"""The user's source: its syntax trees, what they assign, and tracebacks that point into it."""

import ast
import copy
import inspect
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType, TracebackType
from typing import NamedTuple

from polyad._native import TraceError

Definition = ast.FunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.DictComp, ast.SetComp)


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    linecache.lazycache(code.co_filename, function.__globals__)
    return _definition(code, code.co_filename)


@lru_cache(256)
def _definition(code: CodeType, filename: str) -> Definition:
    try:
        if code.co_name == "<lambda>":
            found = _lambda(code)
        else:
            lines, first = inspect.getsourcelines(code)
            # The line before it lets a method or a nested function keep its indentation.
            tree = ast.parse(("if 1:\n" if lines[0][0].isspace() else "\n") + "".join(lines))
            ast.increment_lineno(tree, first - 2)
            found = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    except (OSError, SyntaxError, StopIteration):
        found = None
    if found is None or getattr(found, "name", "<lambda>") != code.co_name:
        raise TraceError(
            f"the source of `{code.co_name}` is not in {filename}; "
            "define it with `def` in a file or a notebook, and reload it if that has changed"
        )
    return found


def _lambda(code: CodeType) -> Definition | None:
    """The innermost one whose body holds all the code's instructions."""
    tree = ast.parse("".join(inspect.findsource(code)[0]))
    starts = [(line, first) for line, _, first, last in code.co_positions() if first or last]

    def holds(body: ast.expr) -> bool:
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        return all(start <= position <= end for position in starts)

    found = [n for n in ast.walk(tree) if isinstance(n, ast.Lambda) and holds(n.body)]
    return next((n for n in reversed(found) if n.lineno == code.co_firstlineno), None)


def own_nodes(nodes: list[ast.stmt]) -> Iterator[ast.AST]:
    """The nodes in some statements, without those in the scopes that they open."""
    waiting: list[ast.AST] = [*nodes]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, _SCOPES):
            waiting.extend(ast.iter_child_nodes(node))


def swapped_names(node: ast.AST) -> tuple[list[str], list[str]] | None:
    """The two sides of an assignment such as `a, b = b, a`."""
    match node:
        case ast.Assign([ast.Tuple(left)], ast.Tuple(right)):
            old, new = ([x.id for x in side if isinstance(x, ast.Name)] for side in (left, right))
            if len(left) == len(right) == len(set(old)) and set(old) == set(new):
                return old, new
    return None


@lru_cache(1024)
def nested(node: ast.If) -> ast.If:
    """`if a and b` as one `if` in another, where it has no `else`. Each then takes only a jump."""
    test = node.test
    match test:
        case ast.BoolOp(ast.And(), tests):
            pass
        case ast.Compare(left, [op, *ops], [middle, *others]) if ops and _is_pure(middle):
            tests = [ast.Compare(left, [op], [middle]), ast.Compare(middle, ops, others)]
            tests = [ast.copy_location(own, test) for own in tests]
        case _:
            return node
    body = node.body
    for own in reversed(tests):
        body = [inner := nested(ast.copy_location(ast.If(own, body, []), node))]
    return inner


def _is_pure(node: ast.expr) -> bool:
    return not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node))


class Effects(NamedTuple):
    """What some statements may do to the variables and the flow of their function."""

    assigned: set[str]
    # Those that may come to name another array, and not only by a swap.
    rebound: set[str]
    swaps: list[list[str]]
    # The kinds of statement that may leave them.
    jumps: set[type]


@lru_cache(1024)
def effects_of(node: ast.stmt | Definition) -> Effects:
    """Those of a whole function, a loop or an `if`, without a loop's `else`."""
    statements = getattr(node, "body", [])
    statements = [*statements] if isinstance(statements, list) else [statements]
    statements += [getattr(node, name) for name in ("target", "test") if hasattr(node, name)]
    statements += node.orelse if isinstance(node, ast.If) else []
    effects, kept, inner = Effects(set(), set(), [], set()), set[ast.AST](), set[ast.AST]()
    for own in own_nodes(statements):
        match own:
            case ast.AugAssign(target):
                kept.add(target)
            case ast.Assign([ast.Tuple(names)]) if sides := swapped_names(own):
                kept.update(names)
                effects.swaps.append(sides[0])
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name):
                effects.assigned.add(name)
                effects.rebound.update(() if own in kept else [name])
            case ast.alias(name, other):
                effects.assigned.add(other or name.partition(".")[0])
            case ast.For() | ast.While():
                inner.update(own_nodes(own.body))
            case ast.Break() | ast.Continue() if own in inner:
                pass
            case ast.Break() | ast.Continue() | ast.Return():
                effects.jumps.add(type(own))
    return effects


class Site(NamedTuple):
    """A line of the user's source, and the calls that led there."""

    filename: str
    function: str
    line: int
    caller: "Site | None"
    # What a check at this site fails with.
    exception: BaseException | None = None

    def blame(self, error: BaseException) -> BaseException:
        """The exception to raise for an `error` that arose here."""
        traceback, site = None, self
        while True:
            traceback = site._entry(traceback)
            if site.caller is None:
                return (copy.copy(self.exception) or error).with_traceback(traceback)
            site = site.caller

    def _entry(self, inner: TracebackType | None) -> TracebackType:
        code = compile("frame = current()", self.filename, "exec")
        names = {"current": inspect.currentframe}
        exec(code.replace(co_name=self.function, co_firstlineno=self.line), names)
        return TracebackType(inner, names["frame"], -1, self.line)  # type: ignore[arg-type]
