"""From columns of samples to a `Trajectory` for each run."""

import numpy as np

from netinfer_core.base.data import Trajectory
from netinfer_core.base.errors import NetinferError
from netinfer_core.base.records import Array
from netinfer_core.base.wording import listed
from netinfer_core.formats import limits
from netinfer_core.formats.clock import in_seconds, stated_unit
from netinfer_core.formats.contents import Column, Table
from netinfer_core.formats.inquiry import Inquiry
from netinfer_core.formats.nodes import nodes_of
from netinfer_core.formats.selection import chosen_names
from netinfer_core.formats.words import SECONDS, time_unit_in

_SHORTEST_RUN = 3
_SLAB = 2048


def trajectories(
    table: Table, time: Column | None, run: Column | None, signals: list[Column], inquiry: Inquiry
) -> list[Trajectory]:
    """Return the runs of a table that has a row for each sample."""
    signals = _usable(signals, table, inquiry)
    table.require_whole_rows()
    names = [signal.name for signal in signals]
    if not any(signal.named for signal in signals):
        names = [str(place) for place in range(table.origin, table.origin + len(signals))]
    kept = chosen_names(names, inquiry)
    nodes = nodes_of([names[k] for k in kept], any(s.named for s in signals), table.origin, inquiry)
    limits.check(len(nodes.names), limits.MOST_UNITS, "nodes")
    values = [*(signals[k].numbers() for k in kept), np.zeros(len(table))]
    for place in kept:
        table.require_filled(signals[place], np.isinf(signals[place].values))
    if time:
        table.require_filled(time, ~np.isfinite(time.numbers()))
    clock = time.numbers() if time else None
    runs = _runs(table, clock, run, inquiry)
    if len(runs) > 1 or inquiry.options.run:
        inquiry.choices["run"] = list(runs)
    if inquiry.options.run:
        chosen = inquiry.choose("run", runs, "")
        runs = {chosen: runs[chosen]}
    rows = [_in_order(table, clock, part) for part in runs.values()]
    if time and any((np.diff(part) < 0).any() for part in rows):
        inquiry.notes.append(f"The rows are put in the order of column {time.name}.")
    times = [np.arange(len(part), dtype=float) if clock is None else clock[part] for part in rows]
    times, unit = _timed(times, time, table.rate, inquiry)
    low, high = inquiry.options.start, inquiry.options.stop
    found = []
    for part, at in zip(rows, times, strict=True):
        inside = (at >= (-np.inf if low is None else low)) & (
            at <= (np.inf if high is None else high)
        )
        if inside.any():
            has_inputs = (nodes.inputs >= 0).any()
            inputs = _gathered(values, nodes.inputs, part[inside]) if has_inputs else None
            states = _gathered(values, nodes.columns, part[inside])
            found.append(Trajectory(at[inside], states, nodes.names, nodes.variables, inputs, unit))
    if not found:
        message = f"The samples run from {times[0][0]:g} to {times[0][-1]:g}, outside the range."
        raise NetinferError(message, "stop" if low is None else "start")
    return found


def _gathered(values: list[Array], places: Array, rows: Array) -> Array:
    """Return `[row, *places.shape]`, filled a slab at a time so that it stays in the cache."""
    gathered = np.empty((len(rows), places.size))
    for start in range(0, len(rows), _SLAB):
        slab = rows[start : start + _SLAB]
        gathered[start : start + _SLAB] = np.array([values[k][slab] for k in places.flat]).T
    return gathered.reshape(-1, *places.shape)


def _usable(signals: list[Column], table: Table, inquiry: Inquiry) -> list[Column]:
    """Leave out columns of remarks and empty ones."""
    idle = [
        signal
        for signal in signals
        if (signal.labels is not None and not all(k.isdigit() for k in signal.labels))
        or (signal.blank.all() and not signal.fault)
    ]
    if len(idle) == len(signals) or len(table) < 2:
        raise NetinferError("It needs a column of numbers for each signal, and at least two rows.")
    if idle:
        names = listed([signal.name for signal in idle])
        inquiry.notes.append(f"These columns hold text or nothing, and are left out: {names}.")
    return [signal for signal in signals if signal not in idle]


def _timed(
    times: list[Array], time: Column | None, rate: float | None, inquiry: Inquiry
) -> tuple[list[Array], str]:
    """Return the times in seconds if their unit allows, and the unit that they are then in."""
    has_rate = bool(inquiry.options.sampling_rate or rate)
    unit = stated_unit(time_unit_in(time.name), inquiry) if time else "samples"
    if unit is None:
        counts = inquiry.options.sampling_rate and all((at % 1 == 0).all() for at in times)
        unit = "samples" if counts else "s"
    if unit in SECONDS or (unit == "samples" and has_rate):
        return in_seconds(times, unit, rate, inquiry), "s"
    inquiry.used["time_unit"] = unit
    if unit == "samples":
        inquiry.notes.append("Time counts samples. Give the sampling rate to have it in seconds.")
    return times, unit


def _runs(
    table: Table, clock: Array | None, run: Column | None, inquiry: Inquiry
) -> dict[str, Array]:
    """Return the rows of each run, as marked by a column, by blank lines or by a clock's reset."""
    if run:
        codes, names = run.groups()
        table.require_filled(run, codes < 0)
        limits.check(len(names), limits.MOST_RUNS, "runs")
        parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return dict(zip(names, parts, strict=True))
    starts = _starts_after_blanks(table, clock, inquiry)
    if clock is not None and not len(starts):
        resets = np.flatnonzero(np.diff(clock) <= 0) + 1
        lengths = np.diff([0, *resets, len(clock)])
        if resets.size and (clock[resets] == clock[0]).all() and lengths.min() >= _SHORTEST_RUN:
            inquiry.notes.append("A new run begins wherever the clock goes back to its start.")
            starts = resets
    limits.check(len(starts) + 1, limits.MOST_RUNS, "runs")
    return {str(k): part for k, part in enumerate(np.split(np.arange(len(table)), starts), 1)}


def _starts_after_blanks(table: Table, clock: Array | None, inquiry: Inquiry) -> Array:
    """Tell the blank lines that part runs from those that strayed in."""
    breaks, wanted = np.array(table.breaks, int), inquiry.options.blank_lines
    if not breaks.size:
        return breaks
    lengths = np.diff([0, *breaks, len(table)])
    are_equal = lengths.min() == lengths.max() >= _SHORTEST_RUN
    if wanted:
        is_start = np.full(len(breaks), wanted == "runs")
    elif clock is None:
        is_start = np.full(len(breaks), are_equal)
    else:
        steps = np.diff(clock)
        inner, across = np.delete(steps, breaks - 1), steps[breaks - 1]
        if inner.size and (inner > 0).all():
            is_start = (across <= 0) | (across > 1.5 * inner.max())
            is_start |= are_equal and len(breaks) > 1 and lengths[0] >= 10
        else:  # The rows are unsorted, so only times that recur show separate runs.
            recur = len(np.unique(clock)) < len(clock)
            is_start = np.full(len(breaks), recur and lengths.min() >= _SHORTEST_RUN)
    inquiry.choices["blank_lines"] = ["runs", "skip"]
    inquiry.used["blank_lines"] = "runs" if is_start.any() else "skip"
    if not wanted and (clock is None or not is_start.any()):
        meaning = (
            "part runs of equal length" if is_start.any() else "are skipped, not read as new runs"
        )
        inquiry.notes.append(f"Blank lines {meaning}.")
    return breaks[is_start]


def _in_order(table: Table, clock: Array | None, rows: Array) -> Array:
    if clock is None:
        return rows
    rows = rows[np.argsort(clock[rows], kind="stable")]
    if (repeats := np.flatnonzero(np.diff(clock[rows]) == 0)).size:
        first, second = rows[repeats[0] : repeats[0] + 2]
        raise NetinferError(
            f"Lines {table.lines[first]:,} and {table.lines[second]:,} both have the time "
            f"{clock[first]:g}. Delete one, or name the column that tells runs apart.",
            "run_column",
        )
    return rows
