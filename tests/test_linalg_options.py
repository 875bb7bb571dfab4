"""Condition numbers, tensor systems, and NumPy's options for factorisations and transforms."""

import inspect

import numpy as np
import polyad as pa
import pytest
from oracle import agree, agree_in_every_layout, assert_same, layouts, sample

NEAR = {"ulps": 4000, "scale": 1.0}
DTYPES = ["int32", "float32", "float64", "complex128"]


def linalg(name):
    return lambda xp, *arguments, **options: getattr(xp.linalg, name)(*arguments, **options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("p", [None, 1, -1, 2, -2, np.inf, -np.inf, "fro", "nuc", 3])
def test_cond(p, dtype):
    stack = sample((3, 3, 3), dtype)
    if p != "nuc":
        stack[1] = 0
    for a in [stack, stack[0].T, sample((2, 3), dtype), sample((0, 0), dtype), sample(3, dtype)]:
        agree(linalg("cond"), a, p, **NEAR)


@pytest.mark.parametrize("dtype", DTYPES)
def test_tensor_systems(dtype):
    a = sample((2, 3, 6), dtype)
    for leading in [0, 1, 2, 5]:
        agree(linalg("tensorinv"), a, leading, **NEAR)
    agree(linalg("tensorsolve"), a, sample((2, 3), dtype), **NEAR)
    agree(linalg("tensorsolve"), a, sample(6, dtype), (1, 0), **NEAR)
    agree(linalg("tensorsolve"), a, sample(2, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_qr_gives_lapacks_reflectors(dtype):
    for shape in [(4, 3), (3, 4), (2, 3, 3), (3, 0), (0, 2)]:
        agree(linalg("qr"), sample(shape, dtype), "raw", **NEAR)
    agree(linalg("qr"), np.triu(sample((3, 3), dtype)), "raw", **NEAR)
    agree(linalg("qr"), 1e200 * sample((3, 2)), "raw", **NEAR)


@pytest.mark.parametrize("dtype", DTYPES)
def test_hermitian_reads_the_lower_half(dtype):
    for a in list(layouts(sample((2, 4, 4), dtype))):
        agree(linalg("pinv"), a, hermitian=True, **NEAR)
        agree(linalg("svd"), a, compute_uv=0, hermitian=1, **NEAR)
    agree(linalg("matrix_rank"), np.tri(3, dtype=dtype), hermitian=True)
    agree(linalg("svd"), sample((2, 3), dtype), hermitian=True)


@pytest.mark.parametrize("name", ["fft", "irfft", "rfft2", "ifftn"])
def test_a_transform_writes_into_out(name):
    x = sample((4, 6))
    want = getattr(np.fft, name)(x)
    out = pa.zeros(want.shape, want.dtype)
    assert getattr(pa.fft, name)(a=x, out=out) is out
    assert_same(out, want, ulps=64, scale=10.0)
    with pytest.raises(ValueError, match=name):
        getattr(pa.fft, name)(x, out=out[1:])


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_a_repeated_axis_is_transformed_again(name):
    for options in [{}, {"s": (3, 5, 6), "norm": "ortho"}]:
        agree(
            lambda xp, x, **options: getattr(xp.fft, name)(x, axes=(1, 0, 1), **options),
            sample((3, 4)),
            **options,
            **NEAR,
        )


def test_fft2_takes_none_for_all_axes():
    agree_in_every_layout(lambda xp, x: xp.fft.fft2(x, axes=None), sample((2, 3, 4)), **NEAR)


@pytest.mark.parametrize("module", ["linalg", "fft"])
def test_keywords_are_numpys(module):
    for name in getattr(np, module).__all__:
        theirs, own = (getattr(getattr(xp, module), name) for xp in (np, pa))
        if inspect.isclass(theirs):
            continue
        parameters = inspect.signature(own).parameters
        for position, one in enumerate(inspect.signature(theirs).parameters.values()):
            if one.kind is one.POSITIONAL_OR_KEYWORD:
                assert list(parameters)[position] == one.name, name
                assert parameters[one.name].kind is one.kind, name
            elif one.kind is one.KEYWORD_ONLY:
                assert one.name in parameters, name
