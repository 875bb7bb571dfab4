"""A polynomial with Python's operators."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from polyad import _native as native
from polyad._native import Array

_LINE_WIDTH = 70


class poly1d:
    """A polynomial from its coefficients, highest power first, or with `r` from its roots.

    It can be called, and has the arithmetic operators. `p[k]` is the coefficient of `x ** k`.
    """

    __hash__: ClassVar[None]  # type: ignore[assignment]
    _coeffs: Array
    _variable: str

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        if isinstance(c_or_r, poly1d):
            self._coeffs, self._variable = c_or_r.coeffs, variable or c_or_r.variable
        else:
            self._coeffs = native._trim_polynomial(native.poly(c_or_r) if r else c_or_r)
            self._variable = variable or "x"

    @property
    def coeffs(self) -> Array:
        """The coefficients, which can be changed in place."""
        return self._coeffs

    @coeffs.setter
    def coeffs(self, value: Array) -> None:
        # `p.coeffs += 1` ends by assigning the same array.
        if value is not self._coeffs:
            raise AttributeError("poly1d: the coefficients cannot be replaced; make a new `poly1d`")

    @property
    def variable(self) -> str:
        """The name that `str` uses."""
        return self._variable

    @property
    def order(self) -> int:
        """The degree."""
        return len(self._coeffs) - 1

    @property
    def roots(self) -> Array:
        """Where it is zero."""
        return native.roots(self._coeffs)

    c = coef = coefficients = coeffs
    o, r = order, roots

    def deriv(self, m: int = 1) -> "poly1d":
        """The `m`th derivative."""
        return poly1d(native.polyder(self._coeffs, m))

    def integ(self, m: int = 1, k: Any = 0) -> "poly1d":
        """The `m`th integral, with the constants `k`."""
        return poly1d(native.polyint(self._coeffs, m, k))

    def __call__(self, val: Any) -> Any:
        return native.polyval(self._coeffs, val)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._coeffs, dtype, copy=copy)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self._coeffs)

    def __getitem__(self, power: int) -> Array:
        if 0 <= power <= self.order:
            return self._coeffs[self.order - power]
        return native.zeros((), self._coeffs.dtype)[()]

    def __setitem__(self, power: int, value: Any) -> None:
        if power < 0:
            raise ValueError(f"poly1d: there is no power {power}; use 0 or more")
        if power > self.order:
            self._coeffs = native.pad(self._coeffs, (power - self.order, 0))
        self._coeffs[self.order - power] = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, poly1d):
            return NotImplemented
        return bool(native.array_equal(self._coeffs, other.coeffs))

    def __neg__(self) -> "poly1d":
        return poly1d(-self._coeffs)

    def __pos__(self) -> "poly1d":
        return self

    def __add__(self, other: Any) -> "poly1d":
        return poly1d(native.polyadd(self, other))

    def __sub__(self, other: Any) -> "poly1d":
        return poly1d(native.polysub(self, other))

    def __rsub__(self, other: Any) -> "poly1d":
        return poly1d(native.polysub(other, self))

    def __mul__(self, other: Any) -> "poly1d":
        return poly1d(self._coeffs * other if _is_number(other) else native.polymul(self, other))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self._coeffs / other) if _is_number(other) else native.polydiv(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return poly1d(other / self._coeffs) if _is_number(other) else native.polydiv(other, self)

    def __pow__(self, exponent: Any) -> "poly1d":
        if not _is_number(exponent) or exponent < 0 or exponent != int(exponent):
            raise ValueError(f"poly1d: there is no power {exponent}; use a whole number from 0")
        power = poly1d(1)
        for bit in f"{int(exponent):b}":
            power = power * power * self if bit == "1" else power * power
        return power

    def __repr__(self) -> str:
        return "poly1d" + repr(self._coeffs).removeprefix("array")

    def __str__(self) -> str:
        """NumPy's two rows: the exponents, above the terms."""
        rows: list[str] = []
        above, below = "", ""
        for term, exponent in self._terms():
            if exponent and len(below + term + exponent) > _LINE_WIDTH + bool(rows):
                rows += [above, below]
                above, below = "", ""
            if exponent:
                above = above.ljust(len(below + term)) + exponent
            below += term + " " * (len(exponent) - 1)
        return "\n".join([*rows, above or " ", below or "0"])

    def _terms(self) -> Iterator[tuple[str, str]]:
        """Each term that is not zero, with the sign that joins it, and its exponent if over 1."""
        is_first = True
        for power, value in zip(range(self.order, -1, -1), self._coeffs.tolist(), strict=True):
            if value == 0:
                continue
            term = _spelled(complex(value)) + (f" {self._variable}" if power else "")
            if not is_first:
                term = f" - {term[1:]}" if term.startswith("-") else f" + {term}"
            yield term, str(power) if power > 1 else ""
            is_first = False


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | complex | np.generic | native.Scalar)


def _spelled(z: complex) -> str:
    if z.imag == 0:
        return f"{z.real:.4g}"
    return f"{z.imag:.4g}j" if z.real == 0 else f"({z.real:.4g} + {z.imag:.4g}j)"
