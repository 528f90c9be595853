"""Hands a buffer to a thread that sleeps first, through the means that the argument names."""

import ctypes
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

NON_BLOCKING = 1
SIZE = ctypes.c_size_t(256)

driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
buffer = ctypes.c_uint64()


def fill() -> None:
    stream = ctypes.c_void_p()
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuStreamCreate(ctypes.byref(stream), NON_BLOCKING) == 0
    assert driver.cuMemsetD8Async(buffer, 0, SIZE, stream) == 0
    assert driver.cuStreamSynchronize(stream) == 0


def produce() -> None:
    time.sleep(0.05)
    fill()


def through_queue(channel: "queue.Queue | queue.SimpleQueue") -> None:
    threading.Thread(target=lambda: channel.put(produce())).start()
    time.sleep(0.2)
    channel.get()
    fill()


def through_future() -> None:
    with ThreadPoolExecutor() as pool:
        produced = pool.submit(produce)
        time.sleep(0.2)
        produced.result()
        fill()


driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
driver.cuMemAlloc_v2(ctypes.byref(buffer), SIZE)
if sys.argv[1] == "future":
    through_future()
else:
    through_queue(getattr(queue, sys.argv[1])())
