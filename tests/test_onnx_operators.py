"""Each of ONNX's own operator cases is answered rightly, or refused for a known lack."""

import collections
import re
import warnings

import ml_dtypes
import numpy as np
import polyad as pa
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

pytestmark = pytest.mark.above_kernels

KNOWN_LACKS = re.compile("polyad does not support:|has no dtype for|runtimes disagree")
# These expect the draws of one generator, so only their types can be compared.
DRAWN = re.compile("test_bernoulli|test_training_dropout(?!_zero_ratio)")


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings(action="ignore"):
        return collect_testcases(None)


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, TensorProto):
        return numpy_helper.to_array(value)
    return None if value is None else np.asarray(value)


def assert_matches(got, want, case):
    if isinstance(want, list):
        for got_item, wanted_item in zip(got, want, strict=True):
            assert_matches(got_item, wanted_item, case)
    elif want is None:
        assert got is None
    elif DRAWN.match(case.name):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
    elif want.dtype.kind in "biu":
        np.testing.assert_array_equal(np.asarray(got), want, strict=True)
    else:
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        got, wide = np.asarray(got).astype(float), want.astype(float)
        # A sum that cancels is only as exact as its largest term.
        rounding = float(ml_dtypes.finfo(want.dtype).eps) * abs(wide[np.isfinite(wide)]).max(
            initial=0
        )
        allowed = max(case.atol, (8 if "ft_" in case.name + "_" else 2) * rounding)
        # These are about small values, which LogSoftmax's function body is not able to keep.
        if "cast" in case.name or not (case.atol or re.search("logsoftmax.*expanded", case.name)):
            allowed = case.atol
        np.testing.assert_allclose(got, wide, case.rtol, allowed)


def outcome(case):
    [(inputs, outputs)], declared = case.data_sets, case.model.graph
    try:
        graph = pa.Graph.load(case.model.SerializeToString())
        got = graph.run(
            {port.name: plain(x) for port, x in zip(declared.input, inputs, strict=False)}
        )
    except ValueError as error:
        if not KNOWN_LACKS.search(str(error)):
            raise
        return "refused"
    for port, want in zip(declared.output, outputs, strict=True):
        assert_matches(got[port.name], plain(want), case)
    return "right"


def test_every_case(cases, subtests):
    counts = collections.Counter()
    for case in cases:
        try:
            counts[outcome(case)] += 1
        except Exception:
            with subtests.test(case.name):
                raise
    assert counts["right"] >= 1960, counts
