"""What a workload needs of a library beyond the Array API standard."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[..., Any]
MODULES = {"torch": "array_api_compat.torch", "jax": "jax.numpy"}


class Library:
    """NumPy with SciPy, PyTorch, JAX or polyad. Each makes the same values from its seed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.seeded = np.random.default_rng(0)
        self.xp = importlib.import_module(MODULES.get(name, name))
        self.root = importlib.import_module(name)
        self.compiles = name in ("jax", "polyad")

    def array(self, values: Any) -> Any:
        return self.xp.asarray(values, copy=True)

    def normal(self, *shape: int, dtype: str = "float32") -> Any:
        return self.array(self.seeded.standard_normal(shape).astype(dtype))

    def positive(self, *shape: int, dtype: str = "float32") -> Any:
        return self.array(self.seeded.uniform(0.5, 1.5, shape).astype(dtype))

    def integers(self, high: int, *shape: int, dtype: str = "int64") -> Any:
        return self.array(self.seeded.integers(0, high, shape, dtype=np.dtype(dtype)))

    def definite(self, side: int) -> Any:
        root = self.seeded.standard_normal((side, side))
        return self.array(root @ root.T + side * np.eye(side))

    def power_law(self, side: int, entries: int) -> tuple[Any, Any, Any]:
        """The values, rows and columns of a graph in which a few rows hold most of the entries."""
        rows = (side * self.seeded.random(entries) ** 3).astype("int32")
        columns = self.seeded.integers(0, side, entries, dtype="int32")
        return self.seeded.random(entries), rows, columns

    def csr(self, side: int, entries: int) -> Any:
        import scipy.sparse

        values, *where = self.power_law(side, entries)
        graph = scipy.sparse.coo_array((values, where), shape=(side, side)).tocsr()
        data, indices, indptr = map(self.array, (graph.data, graph.indices, graph.indptr))
        if self.name == "torch":
            return self.root.sparse_csr_tensor(indptr, indices, data, graph.shape)
        return self.sparse.csr_array((data, indices, indptr), shape=graph.shape)

    @property
    def sparse(self) -> Any:
        return importlib.import_module("scipy.sparse" if self.name == "numpy" else "polyad.sparse")

    def jit(self, function: Function) -> Function:
        return self.root.jit(function) if self.compiles else function

    def grad(self, function: Function) -> Function:
        """The gradient with respect to the first argument, compiled if the library can."""
        if self.compiles:
            return self.jit(self.root.grad(function))

        def backward(first: Any, *rest: Any) -> Any:
            first = first.detach().requires_grad_()
            return self.root.autograd.grad(function(first, *rest), first)[0]

        return backward

    def scan(self, step: Function, carry: Any, xs: Any) -> Any:
        if self.compiles:
            return getattr(self.root, "lax", self.root).scan(step, carry, xs)
        ys = []
        for x in self.xp.unstack(xs):
            carry, y = step(carry, x)
            ys.append(y)
        return carry, self.xp.stack(ys)
