"""The three ways to check verdicts. Each gives named checks, which pass by returning."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

from harness import recorded
from harness.compare import check_inference, check_verdict
from harness.gpus import require_gpus
from harness.hangs import record_hang
from harness.header import Machine, Variant
from harness.project import RECORDER, STAND_IN, StepFailedError, UnavailableError, require_built
from harness.testapps import Programs, output_without_recorder, record

Checks = dict[str, Callable[[], None]]


def run_name(variant: Variant, machine: Machine) -> str:
    return variant.full_name + (".two-gpus" if machine.devices == 2 else "")


def device_counts(variant: Variant, *, stand_in: bool) -> list[int]:
    if "two-gpus" in variant.tags:
        return [2]
    return [1, 2] if stand_in or variant.has_two_gpu_verdict else [1]


def checks_for(
    variants: Sequence[Variant], check: Callable[[Variant, Machine], None], *, stand_in: bool
) -> Checks:
    def check_if_possible(variant: Variant, machine: Machine) -> None:
        if ("gpu-only" if stand_in else "stand-in-only") in variant.tags:
            raise UnavailableError("needs a real GPU" if stand_in else "runs on the stand-in only")
        check(variant, machine)

    runs = [
        (variant, Machine(stand_in, devices))
        for variant in variants
        for devices in device_counts(variant, stand_in=stand_in)
    ]
    return {run_name(*each): partial(check_if_possible, *each) for each in runs}


def run_recorded(
    variant: Variant,
    machine: Machine,
    command: Sequence[str | Path],
    environment: dict[str, str],
    scratch: Path,
) -> tuple[list[Path], CompletedProcess[str]]:
    folder = scratch / run_name(variant, machine)
    if "hangs" not in variant.tags:
        return record(command, environment, folder, variant.death or variant.failure)
    traces = record_hang(command, environment, folder, partial(check_verdict, variant, machine, live=True))
    return traces, CompletedProcess(command, 0, (folder / "output.log").read_text(), "")


def in_exact_mode(variant: Variant) -> Variant:
    return replace(variant, environment={**variant.environment, "CUDATRACE_EXACT": "1"})


def as_run_would(variant: Variant) -> Variant:
    """`cudatrace run` adds guards, and they must change no correct program."""
    if "correct" not in variant.tags or variant.environment.get("CUDATRACE_EXACT") == "1":
        return variant
    return replace(variant, environment={"CUDATRACE_GUARDS": "copies", **variant.environment})


def on_gpu(variants: Sequence[Variant], builders: Executor, scratch: Path, *, exact: bool = False) -> Checks:
    if exact:
        variants = [
            in_exact_mode(each) for each in variants if "correct" in each.tags and "profiler" not in each.tags
        ]
    variants = [as_run_would(each) for each in variants]
    gpus = require_gpus()
    require_built(RECORDER)
    programs = Programs(variants, builders, stand_in=False)

    def check(variant: Variant, machine: Machine) -> None:
        if machine.devices > len(gpus):
            raise UnavailableError("needs two GPUs")
        command = programs.command(variant)
        environment = {**variant.environment, "CUDA_VISIBLE_DEVICES": ",".join(gpus[: machine.devices])}
        with ThreadPoolExecutor(1) as beside:
            compared = "same-output" in variant.tags
            native = beside.submit(output_without_recorder, command, environment) if compared else None
            traces, finished = run_recorded(variant, machine, command, environment, scratch)
        # Packed before anything is judged: a wrong verdict can then be studied without the GPU.
        judged = traces if exact else recorded.replace(variant, machine, traces)
        if "correct" in variant.tags and "result=correct" not in finished.stdout:
            raise StepFailedError(f"did not print result=correct\n{finished.stdout}{finished.stderr[-2000:]}")
        if native and native.result() != finished.stdout:
            raise StepFailedError(f"printed\n{finished.stdout}but without the recorder\n{native.result()}")
        check_verdict(variant, machine, judged)
        if exact:
            check_inference(traces)

    return checks_for(variants, check, stand_in=False)


def on_recorded_traces(variants: Sequence[Variant]) -> Checks:
    def check(variant: Variant, machine: Machine) -> None:
        traces = recorded.find(variant, machine)
        if not traces and machine.devices == 2:
            raise UnavailableError("not recorded: needs two GPUs")
        if not traces:
            raise StepFailedError("never run on a GPU: scripts/gpu-regression records it")
        check_verdict(variant, machine, traces)

    return checks_for(variants, check, stand_in=False)


def on_stand_in(variants: Sequence[Variant], builders: Executor, scratch: Path) -> Checks:
    require_built(RECORDER, STAND_IN / "libcuda.so.1")
    programs = Programs([each for each in variants if "gpu-only" not in each.tags], builders, stand_in=True)
    libraries = os.pathsep.join(filter(None, [str(STAND_IN), os.environ.get("LD_LIBRARY_PATH")]))

    def check(variant: Variant, machine: Machine) -> None:
        environment = {"LD_LIBRARY_PATH": libraries, "STANDIN_DEVICES": str(machine.devices)}
        environment.update(variant.environment)
        traces, _ = run_recorded(variant, machine, programs.command(variant), environment, scratch)
        check_verdict(variant, machine, traces)

    return checks_for(variants, check, stand_in=True)
