"""What polyad asks of another library's array, and what it does when that refuses."""

import numpy as np
import polyad as pa
import pytest

pytestmark = pytest.mark.above_kernels

CPU, METAL = (1, 0), (8, 0)


class Remote:
    """An array on a device that polyad does not have."""

    def __dlpack_device__(self):
        return METAL

    def __dlpack__(self, **options):
        self.options = options
        if options.get("dl_device") != CPU or options.get("copy") is False:
            raise BufferError("it is on another device")
        return np.arange(2.0).__dlpack__(max_version=options["max_version"], copy=True)


@pytest.mark.parametrize("convert", [pa.from_dlpack, pa.asarray])
@pytest.mark.parametrize("copy", [None, True])
def test_the_producer_is_asked_to_move_its_array(convert, copy):
    x = convert(remote := Remote(), device="cpu", copy=copy)
    assert x.tolist() == [0, 1] and x.flags.writeable
    assert remote.options.get("copy") is copy and remote.options.get("stream") is None


def test_a_move_is_neither_assumed_nor_made_against_orders():
    with pytest.raises(BufferError, match="no device of type 8"):
        pa.from_dlpack(Remote())
    with pytest.raises(BufferError):
        pa.from_dlpack(Remote(), device="cpu", copy=False)
    with pytest.raises(ValueError, match="copy=None"):
        pa.asarray(Remote(), device="cpu", copy=False)


def test_a_copy_that_the_producer_made_is_not_taken_for_its_memory():
    class Copier:
        def __dlpack__(self, **options):
            return np.ones(2).__dlpack__(max_version=(1, 0), copy=True)

    assert pa.from_dlpack(Copier()).tolist() == [1, 1]
    with pytest.raises(BufferError, match="already a copy"):
        pa.from_dlpack(Copier(), copy=False)
    with pytest.raises(TypeError, match="cannot write into"):
        pa.add(1.0, pa.ones(2), out=Copier())


def test_an_older_producer_is_asked_for_less():
    source = np.zeros(2)

    class Versioned:
        def __dlpack__(self, stream=None, max_version=None):
            return source.__dlpack__(max_version=max_version)

    class Legacy:
        def __dlpack__(self, stream=None):
            return source.__dlpack__()

    pa.from_dlpack(Versioned(), device="cpu", copy=False)[0] = 1
    shared, copied = (pa.from_dlpack(Legacy(), device="cpu", copy=copy) for copy in (False, True))
    source[1] = 2
    assert (shared.tolist(), copied.tolist()) == ([1, 2], [1, 0])


class Refusing:
    error: type[BaseException] = RuntimeError

    def __dlpack__(self, **options):
        raise self.error("the first refusal")


def test_asarray_goes_on_to_the_next_protocol():
    source = np.arange(3)

    class ByMethod(Refusing):
        def __array__(self):
            return source

    class ByInterface(Refusing):
        __array_interface__ = source.__array_interface__

    for x in ByMethod(), ByInterface():
        assert np.shares_memory(np.asarray(pa.asarray(x, copy=False)), source)
    ByMethod.error = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        pa.asarray(ByMethod())
    with pytest.raises(RuntimeError, match="the first refusal"):
        pa.asarray(Refusing())


def test_the_array_method_is_told_not_to_copy():
    class Computed:
        def __array__(self, dtype=None, copy=None):
            if copy is False:
                raise ValueError("it has no memory to share")
            return np.ones(2)

    assert pa.asarray(Computed()).tolist() == [1, 1]
    with pytest.raises(ValueError, match="no memory to share"):
        pa.asarray(Computed(), copy=False)
    with pytest.raises(ValueError, match="no memory to share"):
        pa.negative(pa.ones(2), out=Computed())
