"""Tells array-api-compat and SciPy about polyad's scalars. They make room only for NumPy's.

They take whatever has a namespace for writable, and a subclass of `float` for a number of no
library. Each decides in a function of the object's class, which is wrapped here if it is there.
"""

from types import ModuleType
from typing import Any

from polyad._native import Scalar


def follow_compat(helpers: ModuleType) -> None:
    """SciPy and scikit-learn each carry a copy of array-api-compat, so there may be several."""
    _answer(helpers, "_is_writeable_cls", False)
    # This answer makes it ask the object.
    _answer(helpers, "_cls_to_namespace", (None, None))


def follow_scipy(override: ModuleType) -> None:
    if unknown := getattr(getattr(override, "_ArrayClsInfo", None), "unknown", None):
        _answer(override, "_validate_array_cls", unknown)


def _answer(module: ModuleType, name: str, answer: object) -> None:
    """Makes a function of a class give `answer` for a scalar's."""
    function: Any = getattr(module, name, None)

    def of_class(cls: type, *arguments: Any, **options: Any) -> Any:
        return answer if issubclass(cls, Scalar) else function(cls, *arguments, **options)

    if function:
        setattr(module, name, of_class)
