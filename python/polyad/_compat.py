"""Making polyad's values known to libraries that go by the classes of NumPy's.

They take any subclass of NumPy's scalars for NumPy's own, or anything but its array for a scalar,
and have no way to register another class. So the function that decides is wrapped, if it is there.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from polyad._foreign import as_numpy
from polyad._native import Array, Scalar, asarray

_MOST_KEYS = 16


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
    _pass_views(testing, "assert_almost_equal", "assert_equal")


def follow_pandas(pandas: ModuleType) -> None:
    """pandas takes an array that it does not know for a list of labels, even if it is a mask."""
    _pass_views(pandas, "factorize", "merge", "unique")
    _pass_views(pandas.core.common, "apply_if_callable")
    _pass_views(pandas.DataFrame, "_align_for_op", "groupby", "merge", "pivot_table", "set_index")
    # These would share the memory of such an array, where they copy NumPy's.
    _pass_views(pandas.Series, "__init__", "groupby")
    _pass_views(pandas.Index, "__new__")


def follow_sklearn_search(search: ModuleType) -> None:
    for name in ("ParameterGrid", "ParameterSampler"):
        _pass_views(getattr(search, name, None), "__init__", view=as_numpy)


def follow_sklearn_validation(validation: ModuleType) -> None:
    """With dispatch on, an estimator that was not written for the standard needs NumPy's arrays."""

    def converting(check: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(check)
        def converted(*arguments: Any, **options: Any) -> Any:
            if Array in map(type, arguments) and _needs_numpy(options.get("estimator")):
                arguments = tuple(map(_viewed, arguments))
            return check(*arguments, **options)

        return converted

    for name in ("check_array", "check_X_y"):
        if check := getattr(validation, name, None):
            setattr(validation, name, converting(check))


def _needs_numpy(estimator: Any) -> bool:
    # Some estimators of these two modules follow the standard without saying so.
    if type(estimator).__module__.startswith(("sklearn.preprocessing", "sklearn.linear_model")):
        return False
    tags = getattr(estimator, "__sklearn_tags__", None)
    return tags is not None and not tags().array_api_support


def _viewed(x: Any) -> Any:
    # A long list of labels is not searched, and what holds no array stays the same object.
    items = x[:_MOST_KEYS] if type(x) in (list, tuple) else (x,)
    return as_numpy(x) if Array in map(type, items) else x


def _pass_views(holder: Any, *names: str, view: Callable[[Any], Any] = _viewed) -> None:
    """Makes each function get NumPy's view of an argument that is one of polyad's arrays."""

    def converting(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def converted(*arguments: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            return function(*map(view, arguments), **{key: view(x) for key, x in options.items()})

        return converted

    for name in names:
        if function := getattr(holder, name, None):
            setattr(holder, name, converting(function))


def _answer(module: ModuleType, name: str, answer: object) -> None:
    """Patches a function that takes a class, to return `answer` for polyad's scalar classes."""
    function: Any = getattr(module, name, None)

    def of_class(cls: type, *arguments: Any, **options: Any) -> Any:
        return answer if issubclass(cls, Scalar) else function(cls, *arguments, **options)

    if function:
        setattr(module, name, of_class)
