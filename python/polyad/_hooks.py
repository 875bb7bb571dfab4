"""Fitting in with libraries that the program may import, before or after polyad, or never."""

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from polyad import _native as native

# Each of polyad's modules here registers it with the other library, as it is imported.
_FOLLOWERS = {"dask.array": "polyad._dask"}


class _Watcher:
    """An import finder that finds nothing of its own. Dask has no entry point for chunk types."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _FOLLOWERS:
            return None
        specs = (other.find_spec(name, path, target) for other in sys.meta_path if other is not cls)
        spec = next(filter(None, specs), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_follow(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                importlib.import_module(_FOLLOWERS[name])

        spec.loader.exec_module = execute_and_follow  # type: ignore[method-assign]
        return spec


def follow_imports() -> None:
    sys.meta_path.insert(0, _Watcher)
    for name in _FOLLOWERS.keys() & sys.modules.keys():
        importlib.import_module(_FOLLOWERS[name])


def keep_to_thread_budget() -> None:
    """Dask and joblib tell each worker process its share of the cores by OpenMP's variable."""
    budget = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if budget.isdecimal() and int(budget) > 0 and not os.environ.get("POLYAD_NUM_THREADS"):
        native.set_num_threads(int(budget))
