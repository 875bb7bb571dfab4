"""Running statements."""

import ast
import importlib
from collections.abc import Callable
from typing import Any

from numpy.linalg import LinAlgError

from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script import library, sequences, swaps
from polyad._script.branches import fork
from polyad._script.expressions import Expressions, unsupported
from polyad._script.kinds import chosen, kind_of, truth
from polyad._script.loops import Loop
from polyad._script.outside import polyad_for
from polyad._script.source import effects_of, nested, swapped_names
from polyad._script.tracing import (
    BREAKS,
    CONTINUES,
    FLOW,
    GOES_ON,
    RESULT,
    RETURNS,
    DeadEnd,
    Restart,
)
from polyad._script.values import UNBOUND, mapped

# These arise from values, so the program raises them only if it gets that far.
_ABOUT_VALUES = (ArithmeticError, LookupError, ValueError, LinAlgError)
_JUMPS = (ast.Break, ast.Continue, ast.Return, ast.Raise)
# The most iterations that one function is unrolled to, in all.
_MOST_UNROLLED = 4096


def _nothing() -> None:
    pass


class Statements(Expressions):
    @property
    def variables(self) -> dict[str, Any]:
        return self.tracing.frame.variables

    def _if_going_on(self, run: Callable[[], None]) -> None:
        """Calls `run` on the paths that have taken no jump."""

        def going_on() -> None:
            self.variables[FLOW] = GOES_ON
            run()

        def jumped() -> None:
            if not self.tracing.frame.loops:
                self.variables[FLOW] = RETURNS

        flow = self.variables[FLOW]
        if native.is_traced(flow) or flow == GOES_ON:
            fork(self.tracing, flow == GOES_ON, going_on, jumped)

    def block(self, statements: list[ast.stmt]) -> None:
        for at, node in enumerate(statements):
            if native.is_traced(self.variables[FLOW]):
                return self._if_going_on(lambda: self.block(statements[at:]))  # noqa: B023
            if self.variables[FLOW] != GOES_ON:
                return None
            try:
                self.tracing.at(node)
                if not isinstance(node, ast.If):
                    self._statement(node)
                elif self._if(node, statements[at + 1 :]):
                    return None
            except _ABOUT_VALUES as error:
                self.tracing.fail(error)
        return None

    def _if(self, node: ast.If, rest: list[ast.stmt]) -> bool:
        """Returns whether it has run the `rest` too, as it does where one arm always jumps."""
        if not node.orelse and not effects_of(node).jumps:
            node = nested(node)
        condition, yes, no = self.condition(node.test), node.body, node.orelse
        if not native.is_traced(condition):
            self.block(yes if condition else no)
            return False
        jumps = [bool(arm) and isinstance(arm[-1], _JUMPS) for arm in (yes, no)]
        if any(jumps):
            yes, no = (
                arm if own else arm + rest for arm, own in zip((yes, no), jumps, strict=True)
            )
        swaps.prepare(self.tracing, effects_of(node))
        fork(self.tracing, condition, lambda: self.block(yes), lambda: self.block(no))
        return any(jumps)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign() if (sides := swapped_names(node)) and swaps.swap(
                self.tracing, *sides
            ):
                pass
            case ast.Assign(targets, source):
                value = self.optional(source)
                for target in targets:
                    self.assign(target, value)
            case ast.AugAssign():
                self._update(node)
            case ast.AnnAssign(target, _, source):
                if source:
                    self.assign(target, self.optional(source))
            case ast.Expr(source):
                self.optional(source)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.Return(source):
                result = source and self.optional(source)
                self.variables.update({RESULT: result, FLOW: RETURNS})
            case ast.Break() | ast.Continue():
                self.variables[FLOW] = BREAKS if isinstance(node, ast.Break) else CONTINUES
            case ast.Raise(source) if source:
                self._raise(source)
            case ast.Assert(test, message):
                error = ast.Call(ast.Constant(AssertionError), [message] if message else [], [])  # type: ignore[arg-type]
                ast.fix_missing_locations(ast.copy_location(error, node))
                fork(self.tracing, self.condition(test), _nothing, lambda: self._raise(error))
            case ast.FunctionDef(name, decorator_list=[]):
                self.variables[name] = self.closure(node)
            case ast.Delete(targets) if all(isinstance(target, ast.Name) for target in targets):
                self.variables.update((ast.unparse(target), UNBOUND) for target in targets)
            case ast.Import(names):
                for alias in names:
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.variables[alias.asname or name] = polyad_for(importlib.import_module(name))
            case ast.Pass():
                pass
            case _:
                raise unsupported(node)

    def _raise(self, source: ast.expr) -> None:
        if isinstance(source, ast.Call):
            make, args = self.value(source.func), self.spread(source.args, self.value)
        else:
            make, args = self.value(source), []
        if not library.is_traced(args):
            self.tracing.fail(make if isinstance(make, BaseException) else make(*args))

        def fail(*values: Any) -> None:
            raise make(*values)

        library.for_effect(fail, args, {})
        raise DeadEnd

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.variables[name] = value
            case ast.Subscript(whole, key):
                self._set_item(self.value(whole), self.value(key), value)
            case ast.Attribute(owner, name):
                self._set_attribute(self.value(owner), name, value)
            case ast.Tuple(targets) | ast.List(targets):
                for own, item in zip(targets, self._unpacked(targets, value), strict=True):
                    self.assign(own.value if isinstance(own, ast.Starred) else own, item)

    def _unpacked(self, targets: list[ast.expr], value: Any) -> list[Any]:
        items = sequences.items_of(self.present(value))
        star = next((at for at, own in enumerate(targets) if isinstance(own, ast.Starred)), None)
        if star is None:
            error = ValueError(f"the number of values to unpack is not {len(targets)}")
            self.tracing.require(truth(items.length() == len(targets)), error)
            return [items.nth(at) for at in range(len(targets))]
        values = [*items]
        end = len(values) - (len(targets) - star - 1)
        return [*values[:star], self.tracing.made(values[star:end]), *values[end:]]

    def _set_item(self, whole: Any, key: Any, value: Any) -> None:
        if self.tracing.outside.path_of(whole):
            self.call(self.attribute(whole, "__setitem__"), [key, value], {})
        elif isinstance(whole, list | dict):
            self.tracing.check_may_change(whole)
            whole[key] = value
        else:
            try:
                whole[key] = self.present(value)
            finally:
                native.check_lengths()

    def _set_attribute(self, owner: Any, name: str, value: Any) -> None:
        outside, path = self.tracing.outside, self.tracing.outside.path_of(owner)
        if isinstance(owner, Array) and name == "shape":
            view = owner.reshape(value)
            self.tracing.set_state(
                mapped(lambda x: view if x is owner else x, self.tracing.state())
            )
        elif isinstance(owner, Array) and name in ("real", "imag"):
            getattr(owner, name)[...] = value
        elif path and path.attribute(name) in outside.fields:
            outside.fields[path.attribute(name)] = value
        elif path and hasattr(owner, name) and kind_of(self.attribute(owner, name)):
            outside.unforeseen.append(path.attribute(name))
            raise Restart
        else:
            raise TraceError(
                f"the attribute `{name}` can be assigned only if it holds an array or a number "
                "before the call; set it to one, or return the value"
            )

    def _update(self, node: ast.AugAssign) -> None:
        def updated(present: Any) -> Any:
            operand = self.value(node.value)
            self.tracing.at(node)
            return self.binary(node.op, self.present(present), operand, True)

        match node.target:
            case ast.Name(name):
                value = updated(self.look_up(name))
                self.variables[name] = value
            case ast.Subscript(owner, index):
                whole, key = self.value(owner), self.value(index)
                value = updated(self.item(whole, key))
                is_view = isinstance(value, Array) and native.root_of(value) is not value
                if not (is_view and isinstance(whole, Array)):
                    self._set_item(whole, key, value)
            case ast.Attribute(source, name):
                owner = self.value(source)
                present = self.attribute(owner, name)
                value = updated(present)
                if value is not present:
                    self._set_attribute(owner, name, value)

    def _loop(self, node: ast.For | ast.While) -> None:
        tracing, frame = self.tracing, self.tracing.frame
        items = sequences.items_of(self.value(node.iter)) if isinstance(node, ast.For) else None
        length = items.known_length if items else None
        is_short = items is not None and length is not None and (length <= 1 or items.must_unroll)
        held, loops = len(tracing.held), frame.loops
        tracing.held.append(items and items.arrays)
        frame.loops += 1
        try:
            if is_short or node in tracing.hints.unrolled:
                self._unroll(node, items)
            else:
                self._compile_or_restart(node, items)
        finally:
            frame.loops = loops
            del tracing.held[held:]
        flow = self.variables[FLOW]

        def broken() -> None:
            self.variables[FLOW] = GOES_ON

        if node.orelse:
            fork(tracing, flow == BREAKS, broken, lambda: self.block(node.orelse))
        elif ast.Return not in effects_of(node).jumps:
            broken()
        elif ast.Break in effects_of(node).jumps:
            self.variables[FLOW] = chosen(flow == BREAKS, GOES_ON, flow)

    def _iteration(self, node: ast.For | ast.While) -> None:
        self.block(node.body)
        jumps, flow = effects_of(node).jumps, self.variables[FLOW]
        if jumps <= {ast.Continue}:
            self.variables[FLOW] = GOES_ON
        elif ast.Continue in jumps:
            self.variables[FLOW] = chosen(flow == CONTINUES, GOES_ON, flow)

    def _unroll(self, node: ast.For | ast.While, items: sequences.Items | None) -> None:
        count, site = 0, self.tracing.site

        def iteration() -> None:
            if isinstance(node, ast.For) and items:
                self.assign(node.target, items.nth(count))
            self._iteration(node)

        while native.is_traced(self.variables[FLOW]) or self.variables[FLOW] == GOES_ON:
            goes_on = count < items.length() if items else self.condition(node.test)  # type: ignore[union-attr]
            self.tracing.unrolled += 1
            if native.is_traced(goes_on) or self.tracing.unrolled > _MOST_UNROLLED:
                message = "this loop over one of Python's sequences is too long; use an array"
                error, site = self.tracing.hints.unrolled.get(node, (TraceError(message), site))
                self.tracing.move_to(site)
                raise error
            if not goes_on:
                break
            self._if_going_on(iteration)
            count += 1

    def _compile_or_restart(self, node: ast.For | ast.While, items: sequences.Items | None) -> None:
        """A loop whose body cannot be compiled may still be short enough to unroll."""
        try:
            self._compile(node, items)
        except TraceError as error:
            length = items.known_length if items else 0
            if length is None or length > sequences.LONGEST_UNROLLED:
                raise
            self.tracing.hints.unrolled[node] = error, self.tracing.site
            raise Restart from None

    def _compile(self, node: ast.For | ast.While, items: sequences.Items | None) -> None:
        effects, position = effects_of(node), f"<position {id(node)}>"
        hidden = swaps.prepare(self.tracing, effects)
        if isinstance(node, ast.While) and ast.NamedExpr in map(type, ast.walk(node.test)):
            raise TraceError("the loop's condition assigns; write `while True`, and `break`")
        hidden |= {FLOW} if effects.jumps - {ast.Continue} else set()
        hidden |= {RESULT} if ast.Return in effects.jumps else set()
        if items:
            self.variables[position] = items.start
            hidden.add(position)

        def test() -> Any:
            goes_on = self.variables[FLOW] == GOES_ON
            if isinstance(node, ast.While):
                return fork(self.tracing, goes_on, lambda: self.condition(node.test), lambda: False)
            assert items is not None
            at = self.variables[position]
            has_more = at < items.stop if items.step > 0 else at > items.stop
            return has_more if goes_on is True else goes_on & has_more

        def body() -> None:
            self.variables[FLOW] = GOES_ON
            if isinstance(node, ast.For) and items:
                at = self.variables[position]
                self.assign(node.target, items.at(at))
            self._iteration(node)
            if items:
                self.variables[position] = at + items.step

        Loop(self.tracing, node, hidden).run(test, body)
        self.variables.pop(position, None)
