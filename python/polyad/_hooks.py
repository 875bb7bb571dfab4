"""Fitting in with libraries that the program may import, before or after polyad, or never."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from polyad import _compat
from polyad import _native as native

_FOLLOWERS: dict[str, Callable[[ModuleType], object]] = {
    "dask.array": lambda _: importlib.import_module("polyad._dask"),
    "numpy.testing": _compat.follow_numpy_testing,
    "pandas": _compat.follow_pandas,
    "scipy._lib._array_api_override": _compat.follow_scipy,
    "sklearn.model_selection._search": _compat.follow_sklearn_search,
    "sklearn.utils.validation": _compat.follow_sklearn_validation,
    "xarray.namedarray.core": _compat.follow_xarray,
}


def _follower(name: str) -> Callable[[ModuleType], object] | None:
    """What makes polyad known to the module of this name, once that has been imported."""
    if name.endswith("array_api_compat.common._helpers"):
        return _compat.follow_compat
    return _FOLLOWERS.get(name)


class _Watcher:
    """An import finder that finds nothing of its own. Those libraries have no entry points."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        follow = _follower(name)
        if follow is None:
            return None
        specs = (other.find_spec(name, path, target) for other in sys.meta_path if other is not cls)
        spec = next(filter(None, specs), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_follow(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                follow(module)

        spec.loader.exec_module = execute_and_follow  # type: ignore[method-assign]
        return spec


def follow_imports() -> None:
    sys.meta_path.insert(0, _Watcher)
    for name, module in list(sys.modules.items()):
        if follow := _follower(name):
            follow(module)


def keep_to_thread_budget() -> None:
    """Dask and joblib tell each worker process its share of the cores by OpenMP's variable."""
    budget = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if budget.isdecimal() and int(budget) > 0 and not os.environ.get("POLYAD_NUM_THREADS"):
        native.set_num_threads(int(budget))


def make_sparse_a_package() -> None:
    """Lets the native `polyad.sparse` find `linalg`, which is imported at its first use."""

    def submodule(name: str) -> object:
        if name != "linalg":
            raise AttributeError(f"module 'polyad.sparse' has no attribute {name!r}")
        return importlib.import_module("polyad.sparse.linalg")

    folder = os.path.join(os.path.dirname(__file__), "sparse")
    vars(sys.modules["polyad.sparse"]).update(__path__=[folder], __getattr__=submodule)
