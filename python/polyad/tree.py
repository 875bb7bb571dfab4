"""Nested tuples, lists, dicts and dataclasses, as `grad` and `jit` take them.

Whatever is not one of those is a leaf, except that `None`, strings and static fields belong to the
structure. A dict's leaves come in the order of its sorted keys, unless it is an `OrderedDict`.
"""

import collections
import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polyad as pa
from polyad._dataclasses import assembled, attributes
from polyad._typing import File

__all__ = ["Structure", "flatten", "leaves", "load", "map", "save", "structure", "unflatten"]

_IsLeaf = Callable[[Any], bool] | None
_Path = tuple[Any, ...]

# Deeper nesting is taken for a container that holds itself.
_DEEPEST = 100
# The name in a file of a tree that is one leaf.
_ROOT = "__root__"


@dataclasses.dataclass(frozen=True)
class _Node:
    """A container without its children."""

    kind: type
    keys: tuple[Any, ...] = ()
    fixed: Any = None
    build: Callable[[list[Any]], Any] = dataclasses.field(default=list, compare=False)

    def __str__(self) -> str:
        if self.kind in (type(None), str):
            return repr(self.fixed)
        if self.kind in (list, tuple):
            return f"a {self.kind.__name__} of {len(self.keys)}"
        return f"a {self.kind.__name__} of {list(self.keys)}" + f" and {self.fixed}" * bool(
            self.fixed
        )


def _opened(x: Any) -> tuple[_Node, list[Any]] | None:
    """The node and the children of `x`, unless it is a leaf."""
    kind: Any = type(x)
    if x is None or kind is str:
        return _Node(kind, (), x, lambda _: x), []
    if isinstance(x, tuple) and hasattr(kind, "_make"):
        return _Node(kind, kind._fields, None, kind._make), list(x)
    if isinstance(x, list | tuple):
        kind = list if isinstance(x, list) else tuple
        return _Node(kind, tuple(range(len(x))), None, kind), list(x)
    if isinstance(x, dict):
        blank, keys = x.copy(), tuple(x)
        for key in keys:  # A `Counter` would add in `update`.
            blank[key] = None
        if not isinstance(x, collections.OrderedDict):
            with contextlib.suppress(TypeError):  # The keys have no order.
                keys = tuple(sorted(keys))

        def filled(values: list[Any]) -> Any:
            new = blank.copy()
            for key, value in zip(keys, values, strict=True):
                new[key] = value
            return new

        return _Node(dict, keys, None, filled), [x[key] for key in keys]
    if hasattr(kind, "__dataclass_fields__") and not hasattr(kind, "__array__"):
        found = attributes(x)
        static = {name: value for name, value, is_static in found if is_static}
        own = {name: value for name, value, is_static in found if not is_static}
        names = (*own, *static)

        def made(values: list[Any]) -> Any:
            return assembled(kind, names, [*values, *static.values()])

        return _Node(kind, tuple(own), tuple(static.items()), made), list(own.values())
    return None


@dataclasses.dataclass(frozen=True, repr=False)
class Structure:
    """How a tree's leaves are nested. Two are equal if their trees are nested alike."""

    _node: _Node | None = None
    _children: tuple["Structure", ...] = ()

    @property
    def num_leaves(self) -> int:
        return sum(child.num_leaves for child in self._children) if self._node else 1

    def __repr__(self) -> str:
        return f"Structure({self._built(iter([...] * self.num_leaves))!r})".replace("Ellipsis", "*")

    def _built(self, values: Iterator[Any]) -> Any:
        if self._node is None:
            return next(values)
        return self._node.build([child._built(values) for child in self._children])

    def _parts(self, tree: Any, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
        """What `tree` holds at the place of each leaf, with the keys that lead there."""
        if self._node is None:
            yield path, tree
            return
        node, children = _opened(tree) or (None, [])
        if node and node.kind is dict and set(node.keys) == set(self._node.keys):
            node, children = (
                dataclasses.replace(node, keys=self._node.keys),
                [tree[key] for key in self._node.keys],
            )
        if node != self._node:
            raise ValueError(
                f"tree.map: at {_name(path) if path else 'the root'} the first tree has "
                f"{self._node}, but another has {node or 'a ' + type(tree).__name__}; give them "
                "the same structure"
            )
        for key, own, child in zip(self._node.keys, self._children, children, strict=True):
            yield from own._parts(child, (*path, key))


def flatten(tree: Any, is_leaf: _IsLeaf = None) -> tuple[list[Any], Structure]:
    """The leaves of `tree`, and its structure. `is_leaf` may take a container for a leaf."""
    found = []

    def walk(x: Any, depth: int) -> Structure:
        if depth > _DEEPEST:
            raise ValueError(
                f"tree.flatten: the values are nested more than {_DEEPEST} deep; check that no "
                "container holds itself"
            )
        opened = None if is_leaf and is_leaf(x) else _opened(x)
        if opened is None:
            found.append(x)
            return Structure()
        return Structure(opened[0], tuple(walk(child, depth + 1) for child in opened[1]))

    return found, walk(tree, 0)


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    """The tree of this structure with these leaves."""
    if not isinstance(structure, Structure):
        raise TypeError("tree.unflatten: the first argument is not a structure; give that first")
    leaves = list(leaves)
    if len(leaves) != structure.num_leaves:
        raise ValueError(
            f"tree.unflatten: there are {len(leaves)} leaves for {structure.num_leaves} places; "
            "give one for each"
        )
    return structure._built(iter(leaves))


def leaves(tree: Any, is_leaf: _IsLeaf = None) -> list[Any]:
    """The leaves of `tree`."""
    return flatten(tree, is_leaf)[0]


def structure(tree: Any, is_leaf: _IsLeaf = None) -> Structure:
    """The structure of `tree`."""
    return flatten(tree, is_leaf)[1]


def map(f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: _IsLeaf = None) -> Any:
    """A tree like `tree`, with `f` of each leaf and of what the `rest` hold in its place."""
    first, nesting = flatten(tree, is_leaf)
    others = [[part for _, part in nesting._parts(other)] for other in rest]
    return nesting._built(iter([f(*row) for row in zip(first, *others, strict=True)]))


def _name(path: _Path) -> str:
    return "/".join(str(key) for key in path) if path else _ROOT


def _by_name(operation: str, tree: Any) -> tuple[dict[str, Any], Structure]:
    named, nesting = {}, structure(tree)
    for path, leaf in nesting._parts(tree):
        if (name := _name(path)) in named:
            raise ValueError(f"{operation}: two leaves have the path {name!r}; rename a key")
        named[name] = leaf
    return named, nesting


def save(file: File, tree: Any) -> None:
    """Saves each leaf under its path, such as `layers/0/bias`, as `polyad.save` saves a dict.

    The leaves are arrays, numbers and `Generator`s.
    """

    def stored(name: str, leaf: Any) -> Any:
        if isinstance(leaf, pa.random.Generator):
            return pa.frombuffer(leaf._to_bytes(), "uint8")
        try:
            return leaf if pa.sparse.issparse(leaf) or hasattr(leaf, "dtype") else pa.asarray(leaf)
        except TypeError as cause:
            raise TypeError(
                f"tree.save: {name!r} is a {type(leaf).__name__}; save only arrays, numbers and "
                "polyad's `Generator`s"
            ) from cause

    named, _ = _by_name("tree.save", tree)
    pa.save(file, {name: stored(name, leaf) for name, leaf in named.items()})


def load(file: File, like: Any = None) -> Any:
    """The tree that `save` wrote.

    `like` gives its containers, its devices and whatever is not a leaf, and must have the file's
    paths, dtypes and shapes. Without it, the tree is of dicts, lists and arrays.
    """
    fix = "give a tree like the one that was saved"
    loaded = pa.load(file)
    arrays = dict(loaded) if hasattr(loaded, "keys") else {_ROOT: loaded}
    if like is None:
        return arrays[_ROOT] if list(arrays) == [_ROOT] else _nested(arrays)
    named, nesting = _by_name("tree.load", like)
    if missing := [name for name in named if name not in arrays]:
        raise ValueError(f"tree.load: the file has no array {missing[0]!r}; {fix}")
    if extra := [name for name in arrays if name not in named]:
        raise ValueError(f"tree.load: the tree has no place for the file's {extra[0]!r}; {fix}")

    def restored(name: str, old: Any) -> Any:
        new = arrays[name]
        if isinstance(old, pa.random.Generator):
            return pa.random.Generator._from_bytes(new.tobytes())
        if not hasattr(old, "dtype") and new.shape == () and pa.can_cast(new.dtype, type(old)):
            return new.item()
        old = old if hasattr(old, "dtype") else pa.asarray(old)
        if (new.dtype, new.shape) != (old.dtype, old.shape):
            raise ValueError(
                f"tree.load: {name!r} is {new.dtype} of shape {new.shape} in the file, but "
                f"{old.dtype} of shape {old.shape} in the tree; {fix}"
            )
        if pa.isscalar(old):
            return new[()]
        return new.to_device(old.device) if isinstance(old, pa.Array) else new

    return nesting._built(restored(name, old) for name, old in named.items())


def _nested(arrays: dict[str, Any]) -> Any:
    """Dicts by the parts of the names, or lists where those count up from zero."""
    groups: dict[str, Any] = {}
    for name, array in arrays.items():
        head, slash, rest = name.partition("/")
        if slash and head not in arrays:
            groups.setdefault(head, {})[rest] = array
        else:
            groups[name] = array
    children = {key: _nested(x) if isinstance(x, dict) else x for key, x in groups.items()}
    positions = [str(position) for position in range(len(children))]
    is_list = children and set(children) == set(positions)
    return [children[key] for key in positions] if is_list else children
