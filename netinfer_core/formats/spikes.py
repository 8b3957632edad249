"""From spike times on a file's clock to `SpikeTrains` in seconds."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netinfer_core.base.data import SpikeTrains
from netinfer_core.base.errors import NetinferError
from netinfer_core.base.records import Array
from netinfer_core.formats import limits
from netinfer_core.formats.clock import in_seconds, stated_unit
from netinfer_core.formats.contents import Column, Table, Trains, is_whole
from netinfer_core.formats.inquiry import Inquiry
from netinfer_core.formats.selection import chosen_names
from netinfer_core.formats.words import time_unit_in

_ELECTRODE = re.compile(r"([A-P]\d{1,2})_\d\d")
_LATEST = 1e19  # Beyond any 64-bit clock.
_UNITS = ("s", "ms", "us", "samples")


def by_unit(times: Array, codes: Array, count: int) -> list[Array]:
    """Part the times by each one's unit."""
    from scipy.sparse import csr_array

    limits.check(count, limits.MOST_UNITS, "units")
    # Turning a sparse row into columns is a counting sort, ten times as fast as `argsort`.
    row = csr_array((times, codes, np.array([0, len(times)], np.int32)), shape=(1, count))
    columns = row.tocsc()
    return np.split(columns.data, columns.indptr[1:-1])


def long_trains(
    table: Table, time: Column, units: Sequence[Column], run: Column | None, inquiry: Inquiry
) -> Trains:
    """Read a table with a row for each spike."""
    table.require_whole_rows()
    times, (codes, names) = time.numbers(), _joined(table, units)
    is_missing = ~np.isfinite(times)
    if is_missing.any():
        # A unit's only row may have no time: that is how a silent unit is listed.
        is_silent = np.isnan(times) & (np.bincount(codes)[codes] == 1)
        table.require_filled(time, is_missing & ~is_silent)
    kept = ~is_missing
    table.require_no_total(units, "a spike")
    if wells := _wells(table, units, codes, names):
        well_codes, well_names = wells
        question = (
            f"It holds {len(times):,} spikes from {len(names):,} electrodes in {len(well_names)} "
            "wells. Wells are separate cultures, so they are never pooled. Which well?"
        )
        in_well = well_codes == well_names.index(inquiry.choose("well", well_names, question))
        kept &= in_well
        present = np.unique(codes[in_well])
        codes, names = present.searchsorted(codes), [names[code] for code in present]
    if run:
        kept &= _one_clock(run, times, kept, inquiry)
    if not kept.all():
        times, codes = times[kept], codes[kept]
    quality = []
    for column in table.with_role("quality", "community"):
        if column.labels and {"good", "noise", "mua"} & {k.lower() for k in column.labels}:
            labels = dict(zip(codes.tolist(), column.values[kept].tolist(), strict=True))
            quality = [[*column.labels, ""][labels.get(unit, -1)] for unit in range(len(names))]
    unit = time_unit_in(time.name)
    return Trains(by_unit(times, codes, len(names)), names, unit, table.rate, quality)


def _joined(table: Table, columns: Sequence[Column]) -> tuple[Array, list[str]]:
    """Name each row's unit by one column, or by several such as channel and unit."""
    codes, names = columns[0].groups()
    table.require_filled(columns[0], codes < 0)
    limits.check(len(names), limits.MOST_UNITS, "units")
    if len(columns) == 1:
        return codes, names
    inner_codes, inner = _joined(table, columns[1:])
    pairs, codes = np.unique(codes.astype(np.int64) * len(inner) + inner_codes, return_inverse=True)
    limits.check(len(pairs), limits.MOST_UNITS, "units")
    return codes, [f"{names[pair // len(inner)]}-{inner[pair % len(inner)]}" for pair in pairs]


def _wells(
    table: Table, units: Sequence[Column], codes: Array, names: list[str]
) -> tuple[Array, list[str]] | None:
    """Return each row's well, from a column or from electrodes named like E6_41."""
    if wells := table.with_role("well"):
        return _joined(table, wells[:1])
    matches = [_ELECTRODE.match(name) for name in names]
    if units[0].role != "channel" or 2 * sum(map(bool, matches)) <= len(names):
        return None
    table.require_filled(units[0], np.array([match is None for match in matches])[codes])
    places, labels = Column.of("well", np.array([match[1] for match in matches if match])).groups()
    return places[codes], labels


def _one_clock(run: Column, times: Array, kept: Array, inquiry: Inquiry) -> Array:
    """Return the rows of one run, or all rows if the runs follow each other on one clock."""
    codes, names = run.groups()
    limits.check(len(names), limits.MOST_RUNS, "runs")
    parts = by_unit(times[kept], codes[kept] + 1, len(names) + 1)[1:]
    spans = np.array(sorted((part.min(), part.max()) for part in parts if part.size)).reshape(-1, 2)
    inquiry.choices["run"] = names
    if inquiry.options.run is None and (spans[1:, 0] >= spans[:-1, 1]).all():
        return kept
    question = (
        f"The runs in column {run.name!r} overlap in time, so pooling them would mix spikes that "
        "never occurred together. Which run?"
    )
    return codes == names.index(inquiry.choose("run", names, question))


def unpadded(values: Array) -> Array:
    """Drop the blanks, or the zeros at the end, that pad a train to a matrix's length."""
    values = values[~np.isnan(values)]
    return np.trim_zeros(values, "b") if values.size > 1 else values


def look_like_trains(columns: Sequence[Array], inquiry: Inquiry) -> bool:
    """Say whether these hold times that rise at uneven steps, which signals do not."""
    trains = [unpadded(np.asarray(column, float)) for column in columns[:200]]
    steps = [np.diff(train) for train in trains if len(train) > 1]
    if not steps or any(
        (step < 0).any() or 2 * np.count_nonzero(step) < len(step) for step in steps
    ):
        return False
    if len(set(map(len, trains))) > 1:
        return True
    # From one step to the next, a random train changes by about 1 and a smooth phase by about 0.
    jumps = [np.abs(np.diff(step)).mean() / step.mean() for step in steps if len(step) > 1]
    if not jumps or min(jumps) < 0.02 or np.median(jumps) < 0.1:
        return False
    if np.median(jumps) < 0.6 and len(steps[0]) > 20 and not inquiry.options.kind:
        question = "Its values rise steadily, as regular spikes and unwrapped phases both do."
        inquiry.ask("kind", f"{question} Which are they?", ["spikes", "trajectory"])
    return True


def finished(found: Trains, inquiry: Inquiry) -> SpikeTrains:
    """Convert to seconds, and keep the units and the time range that were asked for."""
    options = inquiry.options
    limits.check(len(found.times), limits.MOST_UNITS, "units")
    found = replace(found, times=[np.asarray(train, float) for train in found.times])
    spans = {k: np.array([t.min(), t.max()]) for k, t in enumerate(found.times) if t.size}
    for place, (first, last) in spans.items():
        if not -_LATEST < first <= last < _LATEST:
            name = found.names[place]
            raise NetinferError(f"Unit {name!r:.40} has a spike time that is blank or endless.")
    if not spans:
        raise NetinferError("It holds no spikes.")
    unit = stated_unit(found.time_unit, inquiry) or _likely_unit(found, spans, inquiry)
    kept = [k for k in chosen_names(found.names, inquiry) if _passes(found, k, inquiry)]
    if not kept:
        inquiry.ask("unit_quality", "No unit has that quality.", ["all"])
    _note_quality(found, inquiry)
    firing = [spans[k] for k in kept if k in spans]
    ends, *trains = in_seconds(
        [np.array(firing or 0.0), *(found.times[k] for k in kept)], unit, found.rate, inquiry
    )
    first, last = ends.min(), ends.max()
    start = first if options.start is None else options.start
    stop = last if options.stop is None else options.stop
    if firing and (start > last or stop < first):
        message = f"The spikes run from {first:g} to {last:g} s, outside the range asked for."
        raise NetinferError(message, "start" if start > last else "stop")
    return SpikeTrains(trains, options.start, options.stop, [found.names[k] for k in kept])


def _likely_unit(found: Trains, spans: dict[int, Array], inquiry: Inquiry) -> str:
    """Take bare times for seconds, unless they look more like milliseconds or samples."""
    firing = [train for train in found.times if train.size]
    last = max(last for _, last in spans.values())
    span = last - min(first for first, _ in spans.values())
    if all(map(is_whole, firing)) and span >= 100:
        if inquiry.options.sampling_rate or found.rate:
            inquiry.notes.append("The times are whole numbers, and are read as samples.")
            return "samples"
        question = f"The times are whole numbers up to {last:,.0f}. Are they seconds or samples?"
        inquiry.ask("time_unit", question, _UNITS)
    rate = sum(map(len, firing)) / len(firing) / max(span, 1)
    if span > 10_000 and rate < 0.05:
        inquiry.ask(
            "time_unit",
            f"Read as seconds, the times span {span / 3600:,.1f} hours, in which a unit fires "
            f"every {1 / rate:,.0f} s on average. What is their unit?",
            _UNITS,
        )
    return "s"


def _passes(found: Trains, place: int, inquiry: Inquiry) -> bool:
    wanted = inquiry.options.unit_quality
    if wanted in (None, "all"):
        return True
    if not found.quality:
        inquiry.ask("unit_quality", "It does not say which units are good.", ["all"])
    label = found.quality[place].strip().lower()
    return label == "good" if wanted == "good" else label != "noise"


def _note_quality(found: Trains, inquiry: Inquiry) -> None:
    if not found.quality:
        return
    inquiry.choices["unit_quality"] = ["all", "not-noise", "good"]
    inquiry.used["unit_quality"] = inquiry.options.unit_quality or "all"
    labels = [label.strip().lower() for label in found.quality]
    if inquiry.used["unit_quality"] == "all" and "noise" in labels:
        inquiry.notes.append(
            f"{labels.count('noise')} of {len(labels)} units are marked as noise and "
            f"{labels.count('good')} as good. All are kept unless you choose by unit quality."
        )
