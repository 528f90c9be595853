"""Frees a buffer twice through the driver. With arguments, only the ranks that they name do."""

import ctypes
import os
import sys


def free_twice(*, is_buggy=True):
    driver = ctypes.CDLL("libcuda.so.1")
    context, buffer = ctypes.c_void_p(), ctypes.c_uint64()
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxSetCurrent(context)
    driver.cuMemAlloc_v2(ctypes.byref(buffer), ctypes.c_size_t(256))
    driver.cuMemFree_v2(buffer)
    if is_buggy:
        driver.cuMemFree_v2(buffer)


if __name__ == "__main__":
    rank = os.environ.get("RANK") or os.environ.get("OMPI_COMM_WORLD_RANK")
    free_twice(is_buggy=len(sys.argv) == 1 or rank in sys.argv[1:])
