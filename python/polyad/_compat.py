"""Tells libraries that are written for the Array API that polyad's scalars are not NumPy's.

They take any subclass of NumPy's scalars for NumPy's own, and have no way to register another. So
the function in which each decides that is wrapped here, if it is there.
"""

from types import ModuleType
from typing import Any

from polyad._native import Scalar, asarray


def follow_compat(helpers: ModuleType) -> None:
    """SciPy and scikit-learn each carry a copy of array-api-compat, so there may be several."""
    _answer(helpers, "_is_writeable_cls", False)
    # With this answer, array-api-compat asks the object for its namespace.
    _answer(helpers, "_cls_to_namespace", (None, None))


def follow_scipy(override: ModuleType) -> None:
    if unknown := getattr(getattr(override, "_ArrayClsInfo", None), "unknown", None):
        _answer(override, "_validate_array_cls", unknown)


def follow_xarray(named_array: ModuleType) -> None:
    """Keeps a whole reduction in polyad, where xarray would make a NumPy array of it."""
    from_array: Any = getattr(named_array, "from_array", None)

    def keeping_ours(dims: Any, data: Any, *arguments: Any, **options: Any) -> Any:
        data = asarray(data) if isinstance(data, Scalar) else data
        return from_array(dims, data, *arguments, **options)

    if from_array:
        vars(named_array).update(from_array=keeping_ours)


def _answer(module: ModuleType, name: str, answer: object) -> None:
    """Patches a function that takes a class, to return `answer` for polyad's scalar classes."""
    function: Any = getattr(module, name, None)

    def of_class(cls: type, *arguments: Any, **options: Any) -> Any:
        return answer if issubclass(cls, Scalar) else function(cls, *arguments, **options)

    if function:
        setattr(module, name, of_class)
