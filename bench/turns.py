"""turns.py MODULE [ARGUMENT...] FIFO: keeps a benchmark alive, so that its copies can take turns.

For each step count read from the FIFO, prints one timing from the module's seconds_per_step.
"""

import importlib
import sys
from pathlib import Path

fifo, sys.argv = Path(sys.argv[-1]), sys.argv[1:-1]
workload = importlib.import_module(sys.argv[0])
print("ready", flush=True)
with fifo.open() as requests:
    for steps in requests:
        print(f"step={workload.seconds_per_step(int(steps)) * 1e9:.0f} ns", flush=True)
