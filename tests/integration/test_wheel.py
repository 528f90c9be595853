"""The wheel and a git URL each do the main job in an empty environment, and find NVIDIA's wheels there."""

import os
import shutil
import subprocess
import sys

import pytest
from running import BUILD, ROOT, run

SUITE = """
import pytest
from queued_work import fill_twice

@pytest.mark.parametrize("waits", [True, False])
def test_fill(waits):
    fill_twice(waits)
"""


def new_environment(folder, *requirements, **variables):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--quiet", *requirements], env={**os.environ, **variables}, check=True)
    return folder


def assert_fails_the_guilty_test(environment, folder):
    (folder / "test_it.py").write_text(SUITE)
    output = run(folder, environment / "bin/pytest", "--cudatrace", status=1).stdout
    assert "FAILED test_it.py::test_fill[False]" in output
    assert "1 failed, 1 passed" in output


@pytest.fixture(scope="module")
def wheel(dist):
    (wheel,) = dist.glob("*-py3-none-manylinux_2_28_x86_64.whl")
    return wheel


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    return new_environment(tmp_path_factory.mktemp("wheel") / "env[1]", f"{wheel}[cu13]", "pytest")


def test_auditwheel_agrees_with_the_tag(wheel, tmp_path):
    verdict = " ".join(run(tmp_path, sys.executable, "-m", "auditwheel", "show", wheel).stdout.split())
    assert 'is consistent with the following platform tag: "manylinux_2_28_x86_64"' in verdict


def test_the_wheel_does_the_main_job(environment, tmp_path):
    assert_fails_the_guilty_test(environment, tmp_path)
    recorder = run(tmp_path, environment / "bin/cudatrace", "recorder").stdout
    assert recorder == f"{environment}/libexec/libcudatrace.so\n"


def test_nvidias_wheels_are_found_with_no_variable_set(environment, tmp_path):
    """The real libraries cannot work with the stand-in driver, so stand-ins take their places."""
    (packages,) = environment.glob("lib/python3*/site-packages")
    copy = shutil.copytree(
        environment, tmp_path / "env", symlinks=True, ignore=shutil.ignore_patterns("libnvperf*")
    )
    nvidia = copy / packages.relative_to(environment) / "nvidia"
    (cupti,), (sanitizer,) = nvidia.rglob("libcupti.so.13"), nvidia.rglob("libsanitizer-public.so")
    (nvdisasm,) = nvidia.rglob("nvdisasm")
    # A version that no toolkit on the loader's own path has.
    cupti = shutil.copy(BUILD / "standin/libcupti.so.13", cupti.with_suffix(".99"))
    run(tmp_path, "cc", "-shared", "-fPIC", ROOT / "tests/fixtures/idle_sanitizer.c", "-o", sanitizer)
    shutil.copy(BUILD / "standin/libcuda.so.1", tmp_path)

    driver = {"LD_LIBRARY_PATH": str(tmp_path), "STANDIN_DRIVER_VERSION": "99000"}
    installed = (copy / "bin/cudatrace", os.defpath)
    beside_an_active_environment = (BUILD / "bin/cudatrace", f"{copy}/bin:{os.defpath}")
    for program, path in (installed, beside_an_active_environment):
        doctor = run(tmp_path, program, "doctor", "--strict", PATH=path, **driver).stdout
        for part in (cupti, sanitizer, nvdisasm):
            assert str(part) in doctor


def test_no_package_is_taken_from_a_folder_that_anyone_can_write_to(tmp_path):
    planted = tmp_path / "lib/python3.12/site-packages/nvidia/cu13/bin/nvdisasm"
    planted.parent.mkdir(parents=True)
    planted.symlink_to(shutil.which("true"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    for mode, is_taken in ((0o755, True), (0o1777, False)):
        tmp_path.chmod(mode)
        doctor = run(tmp_path, BUILD / "bin/cudatrace", "doctor", PATH=str(tmp_path / "bin")).stdout
        assert (str(planted) in doctor) == is_taken


def test_a_git_url_does_the_main_job(tmp_path):
    repository = tmp_path / "repository"
    files = run(ROOT, "git", "ls-files", "-z", "--", ":!tests").stdout.split("\0")[:-1]
    repository.mkdir()
    run(ROOT, "cp", "--parents", *files, repository)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a"],
    ):
        run(repository, "git", *command)

    toolkit = run(ROOT, "scripts/cuda-home", CUDA_HOME=os.environ.get("CUDA_HOME", "")).stdout.strip()
    quickly = {"MAKEFLAGS": "OPTIMIZE=-O0 GPU_CODES=sm_90", "CUDA_HOME": toolkit}
    environment = new_environment(tmp_path / "env", f"git+file://{repository}", "pytest", **quickly)
    assert_fails_the_guilty_test(environment, tmp_path)
