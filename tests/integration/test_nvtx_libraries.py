"""Ranges that come through a library, which the program opens long after it has started."""

import shutil
import sys
import sysconfig
from pathlib import Path

from running import RECORDER, only_finding, run, run_traced

OLD_LIBRARY = Path(sysconfig.get_path("purelib")) / "nvidia/nvtx/lib/libnvToolsExt.so.1"


def through(library):
    return (
        "import ctypes, double_free, os, threading\n"
        f"nvtx = ctypes.CDLL('{library}')\n"
        "os.chdir('/')\n"
        "nvtx.nvtxNameOsThreadA(threading.get_native_id(), b'trainer')\n"
        "nvtx.nvtxRangePushA(b'epoch')\n"
        "double_free.free_twice()\n"
    )


def first_site(folder):
    return only_finding(folder, traces=1)["sites"][0]


def test_pythons_nvtx(tmp_path):
    script = (
        "import double_free, nvtx\n"
        "nvtx.start_range('job')\n"
        "with nvtx.annotate('epoch', domain='app'):\n"
        "    nvtx.push_range('over')\n"
        "    nvtx.pop_range()\n"
        "    nvtx.annotate()(double_free.free_twice)()\n"
    )
    run_traced(tmp_path, sys.executable, "-c", script)
    assert first_site(tmp_path)["ranges"] == ["job", "epoch", "free_twice"]


def test_the_old_library_with_a_recorder_at_a_relative_path(tmp_path):
    (tmp_path / "recorder.so").symlink_to(RECORDER)
    script = through(OLD_LIBRARY)
    run(tmp_path, sys.executable, "-c", script, LD_PRELOAD="./recorder.so", CUDATRACE_DIR="traces")
    site = first_site(tmp_path)
    assert (site["thread_name"], site["ranges"]) == ("trainer", ["epoch"])


def test_nvidias_own_libraries_find_no_tool(tmp_path):
    run_traced(tmp_path, sys.executable, "-c", through(shutil.copy(OLD_LIBRARY, tmp_path / "libcublas.so")))
    assert first_site(tmp_path)["ranges"] == []
