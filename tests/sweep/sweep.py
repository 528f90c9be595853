#!/usr/bin/env python3
"""Plants races around PyTorch operators and counts how many are found. scripts/sweep runs it.

    sweep.py run OPERATORS.py >TRIALS    on a GPU, under the recorder
    sweep.py score TRIALS REPORT.json    anywhere
    sweep.py sanitizer OPERATORS.py      on a GPU: the score of PyTorch's own stream sanitizer

OPERATORS.py maps a name to (function, make_inputs). The function reads all of every input, and returns a
tensor that it wrote. While it runs on one stream, another one, with no wait between them,

    in0, in1, ...   overwrites that whole input
    tail            overwrites the first input's last elements
    out             reads the result
    clean           writes the tensors next to the inputs, then does all of the above with waits

A trial's copies run in a file named after it, which is how its findings are recognized.
"""

import json
import runpy
import sys
from collections import Counter
from functools import partial
from pathlib import Path

FOLDER = "/trial/"
RACES = ("unsynchronized-kernel", "cross-thread")
SEVERITIES = ("", "note", "warning", "error")


def flat(tensor):
    return tensor.detach().as_strided((tensor.numel(),), (1,))


def trials_of(name, function, make_inputs, side):
    """Yields each trial's name, and a function that runs it."""
    import torch

    main = torch.cuda.current_stream()
    before, inputs, after = torch.zeros(128, device="cuda"), make_inputs(), torch.zeros(128, device="cuda")
    spare, saved = before.clone(), [flat(each).clone() for each in inputs]
    sink = torch.empty_like(flat(function(*inputs)))
    writes = {f"in{i}": (flat(each), saved[i]) for i, each in enumerate(inputs)}
    writes["tail"] = flat(inputs[0])[-8:], saved[0][-8:]
    results = []

    def copy_aside(label, target, source):
        code = compile("target.copy_(source)", f"{FOLDER}{name}.{label}", "exec")
        with torch.cuda.stream(side):
            exec(code, {"target": target, "source": source})

    def overwrite(label):
        copy_aside(label, *writes[label])
        function(*inputs)

    def read_result():
        results.append(function(*inputs))
        copy_aside("out", sink, flat(results[-1]))

    def clean():
        for pair in writes.values():
            copy_aside("clean", *pair)
        main.wait_stream(side)
        copy_aside("clean", before, spare)
        copy_aside("clean", after, spare)
        results.append(function(*inputs))
        side.wait_stream(main)
        copy_aside("clean", sink, flat(results[-1]))

    trials = {label: partial(overwrite, label) for label in writes} | {"out": read_result, "clean": clean}
    for label, trial in trials.items():
        torch.cuda.synchronize()
        yield f"{name}.{label}", trial
    torch.cuda.synchronize()


def trials_in(operators):
    import torch

    side = torch.cuda.Stream()
    for name, (function, make_inputs) in runpy.run_path(operators)["OPERATORS"].items():
        yield from trials_of(name, function, make_inputs, side)


def run(operators):
    for name, trial in trials_in(operators):
        trial()
        print(name, flush=True)


def summarize(said, strays=0):
    """True if no race is missed and there is no false alarm."""
    races = {trial: verdict for trial, verdict in said.items() if not trial.endswith(".clean")}
    alarms = [trial for trial in said if trial not in races and said[trial] in ("warning", "error")]
    for title, weak in (("missed", ""), ("only a note", "note"), ("only a warning", "warning")):
        print(f"{title}:", *(trial for trial, verdict in races.items() if verdict == weak))
    print("false alarms:", *alarms)
    counts = Counter(races.values())
    print(
        f"{len(races)} races: {counts['error']} errors, {counts['warning']} warnings, "
        f"{counts['note']} notes, {counts['']} missed; {len(alarms) + strays} false alarms"
    )
    return bool(races) and not (counts[""] or alarms or strays)


def score(trials, report):
    said = dict.fromkeys(Path(trials).read_text().split(), "")
    strays = 0
    for finding in json.loads(Path(report).read_text())["findings"]:
        severity = finding["severity"]
        if severity == "note" and finding["kind"] not in RACES:
            continue
        files = {frame.get("file") or "" for site in finding["sites"] for frame in site["stack"]}
        named = [file.removeprefix(FOLDER) for file in files if file.startswith(FOLDER)]
        strays += not named and severity != "note"
        for trial in said.keys() & named:
            said[trial] = max(said[trial], severity, key=SEVERITIES.index)
    return summarize(said, strays)


def score_sanitizer(operators):
    from torch.cuda import _sanitizer

    _sanitizer.enable_cuda_sanitizer()
    said = {}
    for name, trial in trials_in(operators):
        try:
            trial()
            said[name] = ""
        except _sanitizer.CUDASanitizerErrors:
            said[name] = "error"
    summarize(said)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["run", operators]:
            run(operators)
        case ["score", trials, report]:
            sys.exit(not score(trials, report))
        case ["sanitizer", operators]:
            score_sanitizer(operators)
        case _:
            sys.exit(__doc__)
