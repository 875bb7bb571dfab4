"""Comparing a call on the GPU with the same on the CPU, which the other tests hold to NumPy."""

import numpy as np
import polyad as pa
import pytest
from oracle import assert_same

# Some names are imported at their first use, so `vars` would miss them.
NAMESPACE = {name: getattr(pa, name) for name in pa.__all__}

GPU = "cuda:0"


def cases(values, quick):
    """Parameters, of which those in `quick`, or every so many, are in the quick run."""
    values = list(values)
    quick = values[::quick] if isinstance(quick, int) else quick
    return [pytest.param(x, marks=[] if x in quick else pytest.mark.thorough) for x in values]


def moved(tree, device=GPU):
    if isinstance(tree, np.ndarray):
        return pa.array(tree).to_device(device)
    if isinstance(tree, pa.Array | pa.Scalar | pa.sparse.sparray):
        return tree.copy().to_device(device)
    if isinstance(tree, dict):
        return {key: moved(value, device) for key, value in tree.items()}
    return type(tree)(moved(x, device) for x in tree) if type(tree) in (list, tuple) else tree


def results(tree, device):
    """Each array in `tree` as NumPy's, once it has been seen to be on `device`."""
    if isinstance(tree, pa.sparse.sparray):
        stored = [tree.data, *(tree.coords if tree.format == "coo" else [tree.indices])]
        return results([*stored, tree.todense()], device)
    if isinstance(tree, pa.Array | pa.Scalar):
        assert tree.device == device, tree
        return [np.asarray(tree.to_device("cpu"))]
    if isinstance(tree, list | tuple | dict):
        parts = tree.values() if isinstance(tree, dict) else tree
        return [array for part in parts for array in results(part, device)]
    return [] if tree is None else [np.asarray(tree)]


def agree(call, *arguments, ulps=0, scale=None, label=""):
    """The same results or the same error. Rounding is relative to `scale`, or else the result."""
    try:
        want = results(call(*moved(arguments, "cpu")), "cpu")
    except (IndexError, OverflowError, TypeError, ValueError) as error:
        with pytest.raises(type(error)):
            call(*moved(arguments))
        return False
    for got, wanted in zip(results(call(*moved(arguments)), GPU), want, strict=True):
        sizes = abs(wanted.astype(complex))
        largest = sizes[np.isfinite(sizes)].max(initial=0) if scale is None else scale
        assert_same(pa.asarray(got), wanted, ulps, largest, label)
    return True


def holds(call, *arguments, **options):
    """As `agree`, for a call that must succeed."""
    assert agree(call, *arguments, **options), call(*moved(arguments, "cpu"))
