"""Queues memsets on streams through the driver, for the suites that the pytest plugin is tested on."""

import ctypes
import functools

NON_BLOCKING = 1
SIZE = ctypes.c_size_t(256)

driver = ctypes.CDLL("libcuda.so.1")


def enter_context():
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0


def new_buffer():
    enter_context()
    buffer = ctypes.c_uint64()
    assert driver.cuMemAlloc_v2(ctypes.byref(buffer), SIZE) == 0
    return buffer


@functools.lru_cache(maxsize=None)  # noqa: UP033 - Python 3.8 runs this too
def stream(_number):
    handle = ctypes.c_void_p()
    assert driver.cuStreamCreate(ctypes.byref(handle), NON_BLOCKING) == 0
    return handle


def fill(buffer, stream_number):
    assert driver.cuMemsetD8Async(buffer, stream_number, SIZE, stream(stream_number)) == 0


def fill_twice(waits, rounds=1):
    buffer = new_buffer()
    for _ in range(rounds):
        fill(buffer, 1)
        if waits:
            driver.cuStreamSynchronize(stream(1))
        fill(buffer, 2)
        driver.cuCtxSynchronize()
