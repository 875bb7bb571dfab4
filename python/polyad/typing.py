"""Annotations, under the names that `numpy.typing` has."""

from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from polyad._native import Array
from polyad._typing import ArrayLike

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

_Element = TypeVar("_Element", bound=np.generic)

if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    # To a type checker an array has no parameters, so the element type only informs the reader.
    NDArray = TypeAliasType("NDArray", Array, type_params=(_Element,))
else:
    NDArray = GenericAlias(Array, (tuple[Any, ...], np.dtype[_Element]))
