"""Python's integers, which have any size, as digits in another base."""

import operator
import string
from typing import SupportsIndex, SupportsInt

_DIGITS = string.digits + string.ascii_uppercase


def binary_repr(num: SupportsIndex, width: int | None = None) -> str:
    """The binary digits. With a `width`, a negative number is in two's complement."""
    number = operator.index(num)
    if width is None or number == 0:
        return f"{number:b}".zfill(width or 1)
    needed = (~number).bit_length() + 1 if number < 0 else number.bit_length()
    if width < needed:
        raise ValueError(
            f"binary_repr: {number} does not fit in {width} bits; use {needed} or more"
        )
    return f"{number % (1 << width):b}".zfill(width)


def base_repr(number: SupportsInt, base: int = 2, padding: int = 0) -> str:
    """The digits in a base from 2 to 36, after `padding` zeros."""
    if not 2 <= base <= len(_DIGITS):
        raise ValueError(f"base_repr: there are no digits for base {base}; use 2 to {len(_DIGITS)}")
    rest, digits = abs(int(number)), []
    while rest:
        rest, digit = divmod(rest, operator.index(base))
        digits.append(_DIGITS[digit])
    sign = "-" if int(number) < 0 else ""
    return sign + "0" * padding + "".join(reversed(digits)) or "0"
