"""The GPUs of this machine."""

import ctypes
import os

from harness.project import UnavailableError


def visible_gpus() -> list[str]:
    """Each usable GPU, as CUDA_VISIBLE_DEVICES would name it."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count = ctypes.c_int(0)
    if driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return []
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    return chosen.split(",")[: count.value] if chosen else [str(index) for index in range(count.value)]


def require_gpus() -> list[str]:
    gpus = visible_gpus()
    if not gpus:
        raise UnavailableError("this machine has no usable GPU")
    return gpus
