"""The exceptions and warnings of `numpy.exceptions`, which polyad raises too, and `TraceError`."""

from numpy.exceptions import (
    AxisError,
    ComplexWarning,
    DTypePromotionError,
    ModuleDeprecationWarning,
    RankWarning,
    TooHardError,
    VisibleDeprecationWarning,
)

from polyad._native import TraceError

__all__ = [
    "AxisError",
    "ComplexWarning",
    "DTypePromotionError",
    "ModuleDeprecationWarning",
    "RankWarning",
    "TooHardError",
    "TraceError",
    "VisibleDeprecationWarning",
]
