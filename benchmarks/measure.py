"""Clocks and gauges that the benchmarks share."""

import ctypes
import multiprocessing
import statistics
import time
from pathlib import Path


def apart(function, *arguments):
    """Run in a fresh process, so that threads and memory are that function's alone."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def megabytes(field="VmRSS"):
    """Of this process, without what it has freed. VmHWM is the peak."""
    ctypes.CDLL(None).malloc_trim(0)
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def cpu_ms(function, *arguments):
    """CPU time over all threads."""
    start = time.process_time()
    function(*arguments)
    return (time.process_time() - start) * 1000


def measured(call, repeats=1):
    """Milliseconds of CPU and on the clock, each the median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        times.append((cpu_ms(call), (time.perf_counter() - start) * 1000))
    return [round(statistics.median(each), 1) for each in zip(*times, strict=True)]


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
