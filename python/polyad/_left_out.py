"""The error for a name that polyad lacks, which says so if NumPy's is left out on purpose."""

_LEFT_OUT = {
    "strings": "str_ bytes_ character flexible char strings",
    "dates": "datetime64 timedelta64 datetime_as_string datetime_data isnat busday_count "
    "busday_offset busdaycalendar is_busday",
    "records": "void rec recarray record fromregex",
    "arrays of objects": "object_ frompyfunc",
    "subclasses of the array type": "ma matrix asmatrix bmat memmap",
    "floats of more than 64 bits": "longdouble clongdouble float96 float128 complex192 complex256",
}
_INSTEAD = {
    "frompyfunc": "`vectorize`",
    "matrix": "an array and `@`",
    "asmatrix": "an array and `@`",
    "bmat": "`block`",
}


def missing(name: str) -> AttributeError:
    message = f"module 'polyad' has no attribute {name!r}"
    for what, names in _LEFT_OUT.items():
        if name in names.split():
            message += f": polyad leaves out {what}; use NumPy for them"
            message += f", or {_INSTEAD[name]}" if name in _INSTEAD else ""
    return AttributeError(message)
