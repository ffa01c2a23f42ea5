"""Timing and printing, shared by the benchmarks."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def synchronise() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time of `work`, after a first call that may compile."""
    times = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        work()
        synchronise()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def command(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds and peak resident MiB of `cuebridge` with these arguments."""
    line = [sys.executable, "-c", _MEASURE, Path(sys.executable).with_name("cuebridge"), *arguments]
    started = time.perf_counter()
    peak = int(subprocess.check_output(line, cwd=folder))
    return time.perf_counter() - started, peak / 1024


def machine() -> str:
    gpu = f", {torch.cuda.get_device_name()}" if torch.cuda.is_available() else ""
    return f"torch {torch.__version__}, {torch.get_num_threads()} threads{gpu}"
