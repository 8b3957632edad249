"""The command line, from the start of the process to its end

Each command runs as a user would type it, and writes its tables and report. Times are by the
clock: the least of two runs, or one run for the tenfold input. The files are those of
[every feature](wide.md). Memory is the peak resident size of the process.

A first run starts from an empty cache of compiled code, and two of them run at a time. It says
so if it prints a line about compiling. `serve` is timed until it logs that it can compute.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import publish, table
from benchmarks.wide_cases import SEED, SOURCES, spec_of
from netinfer_core import SpikeTrains
from netinfer_core.cli.main import COMMANDS

PROGRAM = Path(sys.executable).with_name("netinfer")
HELP_SECONDS, SMALL_SECONDS, FIRST_SECONDS, MOST_GROWTH = 0.3, 3, 60, 12


def frame_of(recording):
    if isinstance(recording, SpikeTrains):
        units = np.repeat(recording.names, recording.counts)
        return pd.DataFrame({"unit": units, "time": np.concatenate(recording.trains)})
    names = [f"{node}.{name}" for node in recording.names for name in recording.variables]
    values = recording.values.reshape(len(recording.times), -1)
    return pd.DataFrame({"time": recording.times} | dict(zip(names, values.T, strict=True)))


def arguments_by_command(folder, scale):
    """Save an input for each command, and return what to type after the command's name."""
    typed = {}
    for kind, source in SOURCES.items():
        spec = spec_of(source(scale), kind)
        dataset = spec.source.produce(SEED)
        frame_of(dataset.recording).to_csv(path := folder / f"{kind}-{scale}.csv", index=False)
        known = [f"--{k}={dataset.known[k].kind}" for k in ("model", "coupling") if dataset.known]
        typed[kind] = [path, *known, "--out", folder / kind]
    path = folder / f"run-{scale}.json"
    path.write_text(spec_of(SOURCES["reconstruct"](scale), "reconstruct").model_dump_json())
    others = {"run": [path, "--out", folder / "run"], "inspect": typed["states"][:1], "presets": []}
    return typed | others


def run(arguments, until=None, **environment):
    """Return a command's seconds, peak megabytes, CPU and output. It stops at a line `until`."""
    started, lines = time.perf_counter(), []
    with (
        psutil.Popen(
            [PROGRAM, *arguments],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
        ThreadPoolExecutor(1) as watcher,
    ):
        watched = watcher.submit(usage, process)
        for line in process.stdout:
            lines.append(line)
            if until and until in line:
                process.terminate()
                break
        seconds = time.perf_counter() - started
        megabytes, cpu = watched.result()
    if process.returncode:
        raise RuntimeError(f"netinfer {arguments[0]} failed: {''.join(lines)}")
    return seconds, megabytes, cpu, "".join(lines)


def usage(process):
    """Return the peak megabytes and the CPU seconds of a process, sampled until it ends."""
    # A child's own record of its peak would start from the size of its parent.
    peak = cpu = 0
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.01)
    return round(peak / 1e6), cpu


def compiled(command, small, large, cache):
    runs = [run([command, *small], NUMBA_CACHE_DIR=cache)[:3] for _ in range(2)]
    seconds, memory, cpu = min(runs)
    target = HELP_SECONDS if command == "--help" else SMALL_SECONDS
    row = {"Command": command, "Gap": seconds / target, "Small (s)": seconds, "Target (s)": target}
    row |= {"Small, CPU (s)": cpu, "Small (MB)": memory, "Tenfold (s)": "", "Tenfold (MB)": ""}
    if large:
        longer, more, *_ = run([command, *large], NUMBA_CACHE_DIR=cache)
        gap = max(row["Gap"], longer / seconds / MOST_GROWTH, more / memory / MOST_GROWTH)
        row |= {"Gap": gap, "Tenfold (s)": longer, "Tenfold (MB)": more}
    return row


def first_run(command, arguments, cache):
    until = "ready to compute" if command == "serve" else None
    seconds, *_, output = run([command, *arguments], until, NUMBA_CACHE_DIR=cache)
    return {
        "First run": command,
        "Gap": seconds / FIRST_SECONDS,
        "Time (s)": seconds,
        "Target (s)": FIRST_SECONDS,
        "Says so": "yes" if "compiling" in output.lower() else "no",
    }


def main(folder):
    small, large = (arguments_by_command(folder, scale) for scale in (1, 10))
    firsts = {"serve": ["--port", "0", "--data-dir", folder / "server"]}
    firsts |= {kind: small[kind] for kind in reversed(SOURCES)}
    caches = {command: str(folder / f"compiled-{command}") for command in firsts}
    with ThreadPoolExecutor(2) as threads:
        cold = list(threads.map(first_run, firsts, firsts.values(), caches.values()))
    rows = [
        compiled(command, small.get(command, []), large.get(command), caches["serve"])
        for command in ["--help", *COMMANDS]
    ]
    tables = (table(sorted(part, key=lambda row: -row["Gap"])) for part in (rows, cold))
    publish(__file__, __doc__, "The gap is a measure over its target: above 1 is a miss.", *tables)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
