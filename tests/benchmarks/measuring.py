"""Times commands, and watches their memory."""

import os
import shutil
import statistics
import subprocess
import time

import psutil

from support.comparing import DBT_ENVIRONMENT
from support.databases import program


def sqlkiln(*args):
    return [program("sqlkiln"), *args, "--profiles-dir", "."]


def _start(command, folder):
    return subprocess.Popen(command, cwd=folder, env=os.environ | DBT_ENVIRONMENT, stdout=subprocess.DEVNULL)


def _finish(process):
    if process.wait():
        raise SystemExit(f"{' '.join(map(str, process.args))} failed")


def seconds(command, folder, *, before=lambda: None, runs=1):
    """The median wall time of whole processes. `before` is not timed."""
    times = []
    for _ in range(runs):
        before()
        started = time.perf_counter()
        _finish(_start(command, folder))
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def seconds_and_megabytes(command, folder, interval=0.05):
    """The peak is of all its processes together. A page that they share counts once (PSS, where the system has it)."""
    started, peak = time.perf_counter(), 0
    process = _start(command, folder)
    watched = psutil.Process(process.pid)
    while process.poll() is None:
        try:
            sizes = [member.memory_full_info() for member in (watched, *watched.children(recursive=True))]
            peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
        except psutil.Error:
            pass
        time.sleep(interval)
    _finish(process)
    return time.perf_counter() - started, peak / 2**20


def make_cold(folder):
    for name in ("target", "bundle", "logs"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for database in folder.glob("*.duckdb*"):
        database.unlink()
