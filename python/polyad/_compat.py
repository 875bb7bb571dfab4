"""Making polyad's values known to libraries that go by the classes of NumPy's.

They take any subclass of NumPy's scalars for NumPy's own, or anything but its array for a scalar,
and have no way to register another class. So the function that decides is wrapped, if it is there.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from polyad._foreign import as_numpy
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


def follow_numpy_testing(testing: ModuleType) -> None:
    def converting(check: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(check)
        def converted(*arguments: Any, **options: Any) -> None:
            __tracebackhide__ = True
            check(*as_numpy(arguments), **as_numpy(options))

        return converted

    for name in ("assert_almost_equal", "assert_equal"):
        setattr(testing, name, converting(getattr(testing, name)))


def _answer(module: ModuleType, name: str, answer: object) -> None:
    """Patches a function that takes a class, to return `answer` for polyad's scalar classes."""
    function: Any = getattr(module, name, None)

    def of_class(cls: type, *arguments: Any, **options: Any) -> Any:
        return answer if issubclass(cls, Scalar) else function(cls, *arguments, **options)

    if function:
        setattr(module, name, of_class)
