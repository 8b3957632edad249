"""Every feature, at one and at ten times the recording

The features are the members of the registries, called from Python on a seed and on shapes that
no other benchmark uses. Times are CPU time with one BLAS thread, after compilation: the least of
up to five runs. Memory is the peak that `tracemalloc` sees in a run of its own, which covers
NumPy's and numba's arrays but not Arrow's buffers. A peer runs on the larger input.

The targets are a growth of at most 12 in time and in memory, and twice a peer's speed unless
both spend their time in the same library call (marked =). The gap is the worst measure over its
target, so above 1 is a miss. The other peers have pages of their own:
[leidenalg and modularitypruning](optimiser_speed.md),
[PySINDy and Tigramite](reconstruction_speed.md),
[Elephant's correlation](layer_speed.md), [SciPy's integrators](simulation_speed.md) and
[pandas](reading.md).
"""

import gc
import sys
import tempfile
import time
import traceback
import tracemalloc
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.harness import publish, table, timed
from benchmarks.wide_cases import engine_cases
from benchmarks.wide_files import file_cases

MOST_GROWTH, LEAD = 12, 2
_ENOUGH_SECONDS = 0.25


def seconds_of(work):
    gc.freeze()  # Otherwise a collection searches all that the earlier cases left.
    runs = []
    while len(runs) < 5 and sum(runs) < _ENOUGH_SECONDS:
        runs.append(timed(work, clock=time.process_time)[0])
    return min(runs)


def megabytes_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(case):
    work = case.prepare(1)
    work()  # Imports and kernels load here.
    small_memory, small = megabytes_of(work), seconds_of(work)
    work = case.prepare(10)
    memory, large = megabytes_of(work), seconds_of(work)
    gap = max(large / small, memory / small_memory) / MOST_GROWTH
    row = {
        "Feature": case.name,
        "Gap": gap,
        "Small (s)": small,
        "Tenfold (s)": large,
        "Time growth": large / small,
        "Tenfold (MB)": memory,
        "Memory growth": memory / small_memory,
        "Peer": case.peer_name + " =" * case.shares_library,
        "Times faster": "",
    }
    if case.peer:
        case.peer(1)()
        row["Times faster"] = lead = seconds_of(case.peer(10)) / large
        row["Gap"] = gap if case.shares_library else max(gap, LEAD / lead)
    return row


def main(words):
    """Publish every case, or only print those whose names hold one of the words."""
    rows, failures = [], []
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for case in [*engine_cases(Path(folder)), *file_cases(Path(folder))]:
            if words and not any(word in case.name for word in words):
                continue
            try:
                rows.append(measure(case))
                print(table(rows[-1:]).splitlines()[-1], file=sys.stderr)
            except Exception as error:
                traceback.print_exc()
                failures.append(f"{case.name} failed: {error!r}")
    if not words:
        rows.sort(key=lambda row: -row["Gap"])
        met = f"{sum(row['Gap'] <= 1 for row in rows)} of {len(rows)} features meet every target."
        publish(__file__, __doc__, met, *failures, table(rows))
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
