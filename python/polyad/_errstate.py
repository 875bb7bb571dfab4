"""The modes that say what an element-wise function does at a floating-point error."""

import warnings
from contextlib import ContextDecorator
from contextvars import ContextVar
from typing import Literal, Self

from polyad import _native as native

_Mode = Literal["ignore", "warn", "raise", "print"]

_DESCRIPTIONS = {
    "divide": "divide by zero",
    "over": "overflow",
    "under": "underflow",
    "invalid": "invalid value",
}
_IGNORING: dict[str, _Mode] = dict.fromkeys(_DESCRIPTIONS, "ignore")
_MODES = ContextVar("polyad's floating-point modes", default=_IGNORING)


class _Modes(dict[str, _Mode]):
    """Modes that tell the native module, while they live, that it may have errors to report."""

    def __init__(self, modes: dict[str, _Mode]) -> None:
        super().__init__(modes)
        self._checking = None if modes == _IGNORING else native._Checking()


def geterr() -> dict[str, _Mode]:
    """The mode for each kind of floating-point error. At first, all are "ignore"."""
    return dict(_MODES.get())


def seterr(
    all: _Mode | None = None,
    divide: _Mode | None = None,
    over: _Mode | None = None,
    under: _Mode | None = None,
    invalid: _Mode | None = None,
) -> dict[str, _Mode]:
    """Sets modes for this thread or task, and returns those that held before."""
    before = geterr()
    given = zip(_DESCRIPTIONS, (divide, over, under, invalid), strict=True)
    modes = {kind: mode or all or before[kind] for kind, mode in given}
    for mode in modes.values():
        if mode not in ("ignore", "warn", "raise", "print"):
            raise ValueError(f"seterr: there is no mode {mode!r}; use ignore, warn, raise or print")
    _MODES.set(_Modes(modes))
    return before


class errstate(ContextDecorator):
    """Sets the modes of `seterr` within a `with` block, or a function that it decorates."""

    def __init__(self, **modes: _Mode | None) -> None:
        if unknown := modes.keys() - {"all", *_DESCRIPTIONS}:
            known = ", ".join(_DESCRIPTIONS)
            raise TypeError(f"errstate: there is no option `{min(unknown)}`; use all, {known}")
        self._modes = modes
        self._before: list[dict[str, _Mode]] = []

    def _recreate_cm(self) -> Self:
        """Each call of a decorated function has its own state, since threads may share one."""
        return type(self)(**self._modes)

    def __enter__(self) -> None:
        self._before.append(seterr(**self._modes))

    def __exit__(self, *exception: object) -> None:
        _MODES.set(_Modes(self._before.pop()))


def is_checking() -> bool:
    return _MODES.get() != _IGNORING


def report(name: str, were_met: tuple[bool, ...]) -> None:
    for (kind, mode), was_met in zip(_MODES.get().items(), were_met, strict=True):
        if not was_met or mode == "ignore":
            continue
        message = f"{_DESCRIPTIONS[kind]} encountered in {name}"
        if mode == "raise":
            raise FloatingPointError(message)
        if mode == "warn":
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            print(f"Warning: {message}")
