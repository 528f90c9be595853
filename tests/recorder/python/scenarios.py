"""Calls the driver through ctypes, and prints the stack that Python itself sees at each call."""

import asyncio
import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()


def describe(frame: FrameType) -> str:
    code = frame.f_code
    return f"{getattr(code, 'co_qualname', code.co_name)} {code.co_filename}:{frame.f_lineno}"


def expect() -> None:
    frames = []
    frame = sys._getframe(1)
    while frame:
        frames.append(describe(frame))
        frame = frame.f_back
    os.write(1, os.fsencode("stack " + "|".join(frames) + "\n"))


def wait() -> tuple:
    return expect(), driver.cuCtxSynchronize()


def load(source: str, path: str) -> dict:
    names = {"wait": wait}
    exec(compile(source, path, "exec"), names)
    return names


def nested() -> None:
    class Model:
        def __init__(self) -> None:
            wait()

        def __del__(self) -> None:
            wait()

    for _ in range(100):  # enough for the interpreter to specialize the calls
        Model()
    sorted([1, 2], key=lambda _: wait())
    load("\n" * 5000 + "for _ in range(2):\n" + "\n" * 300 + "    wait()\nwait()", "/app/long.py")


def changing_callers() -> None:
    """Only the outer frames differ, so that each stack is tried against the one before it."""

    def descend(path: str) -> tuple:
        if not path:
            return wait()
        if path[0] == "l":
            return descend(path[1:])
        if path[0] == "r":
            return descend(path[1:])
        return next(map(descend, [path[1:]]))  # through C, which adds a shim

    paths = [
        "",
        "l",
        "r",
        "ll",
        "lr",
        "rl",
        "c",
        "cl",
        "cr",
        "lc",
        "rc",
        "cc",
        "l" * 20 + "c",
        "r" * 20 + "c",
    ]
    for first in paths:
        for second in paths:
            for path in (first, first, first, second):
                descend(path)


def generators() -> None:
    def inner() -> Iterator:
        yield wait()
        yield wait()

    def outer() -> Iterator:
        yield from inner()

    async def task() -> None:
        await asyncio.sleep(0)
        wait()

    list(outer())
    list(wait() for _ in range(2))
    asyncio.run(task())


def on_thread(work: Callable, daemon: bool = False) -> threading.Thread:
    def start() -> None:
        driver.cuCtxSetCurrent(context)
        work()

    thread = threading.Thread(target=start, daemon=daemon)
    thread.start()
    return thread


def threads() -> None:
    for work in (wait, generators, wait):
        on_thread(work).join()


def names() -> None:
    for name in ("größe", "模型", "𠮷"):
        load(f"def {name}(): wait()", f"/app/{name}\udcff.py")[name]()


def reused_addresses() -> None:
    for i in range(200):
        load("\n" * (i % 3) + f"def f{i % 5}(): wait()\nf{i % 5}()", f"/app/{i % 7}.py").clear()


def deep() -> None:
    framework = load("def descend(n): descend(n - 1) if n else wait()", "/env/site-packages/framework.py")
    framework["descend"](500)


def exit_with_daemons() -> None:
    def spin() -> None:
        while True:
            started.set()
            driver.cuCtxSynchronize()

    started = threading.Event()
    for _ in range(4):
        on_thread(spin, daemon=True)
    started.wait()


def double_free() -> None:
    framework = load("def release(free, pointer): free(pointer)", "/env/site-packages/framework.py")
    pointer = ctypes.c_uint64()
    driver.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(256))
    for _ in range(2):
        framework["release"](driver.cuMemFree_v2, pointer)


driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
globals()[sys.argv[1]]()
