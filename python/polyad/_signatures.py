"""The signature that `inspect` shows for a ufunc."""

from inspect import Parameter, Signature

_OPTIONS = {"where": True, "casting": "same_kind", "order": "K", "dtype": None, "subok": True}


def of_ufunc(nin: int, nout: int) -> Signature:
    operands = ["x"] if nin == 1 else ["x1", "x2"]
    out = None if nout == 1 else (None,) * nout
    return Signature(
        [
            *(Parameter(name, Parameter.POSITIONAL_ONLY) for name in operands),
            Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=out),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=x) for name, x in _OPTIONS.items()),
        ]
    )
