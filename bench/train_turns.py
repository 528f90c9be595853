"""Takes turns with other copies of train.py: for each step count read from the FIFO argv[1], one timing."""

import sys
from pathlib import Path

import train

print("ready", flush=True)
with Path(sys.argv[1]).open() as requests:
    for steps in requests:
        print(f"{train.seconds_per_step(int(steps)) * 1e3:.3f} ms/step", flush=True)
