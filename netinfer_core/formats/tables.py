"""Working out what a table holds, and which column is which."""

from dataclasses import replace

import numpy as np

from netinfer_core.base.data import Trajectory
from netinfer_core.base.errors import NetinferError
from netinfer_core.base.records import Array
from netinfer_core.formats.contents import Block, Column, Table, Trains, is_whole
from netinfer_core.formats.inquiry import Inquiry, matching
from netinfer_core.formats.signals import trajectories
from netinfer_core.formats.spikes import long_trains, look_like_trains, unpadded
from netinfer_core.formats.words import listed, time_unit_in

_KINDS = ("spikes", "trajectory")


def understood(table: Table, inquiry: Inquiry) -> Trains | Block | list[Trajectory]:
    """Return the spikes, the stack of matrices or the runs of signals in a table."""
    if not len(table) or not table.columns:
        raise NetinferError("It holds no rows of data.")
    if table.with_role("source") and table.with_role("target") and not table.with_role("time"):
        raise NetinferError("It lists links, not a recording. Give it as the truth.")
    return _Roles(table, inquiry).content()


def _counts_rows(column: Column) -> bool:
    values = column.values
    is_numeric = column.labels is None and not column.fault
    return is_numeric and is_whole(values) and len(np.unique(values)) == len(values)


def _labels_rows(column: Column) -> bool:
    """Say whether a column's few distinct values could name units or runs."""
    if column.labels is None and (column.fault or not is_whole(column.values)):
        return False
    values = column.values[:100_000]
    return not column.blank.any() and len(np.unique(values)) <= 0.8 * len(values)


def _is_even(values: Array) -> bool:
    steps = np.diff(values)
    return len(steps) > 1 and bool(steps.min() > 0 and np.ptp(steps) < 1e-3 * steps.min())


class _Roles:
    """Gives columns their roles: from the options, else from their names, else from their values."""

    def __init__(self, table: Table, inquiry: Inquiry) -> None:
        self.table, self.inquiry, self.kind = table, inquiry, inquiry.options.kind
        self.names = [column.name for column in table.columns]
        self.free = list(table.columns)
        self.is_named = any(column.named and column.role != "time" for column in table.columns)

    def content(self) -> Trains | Block | list[Trajectory]:
        options, table = self.inquiry.options, self.table
        time, run = self._given("time_column"), self._given("run_column")
        units = self._given("unit_column")
        if options.time_column is None:
            time = self._named_time()
        if options.run_column is None:
            run = self._take(table.with_role("run")[:1])
        if options.unit_column is None and time:
            units = self._named_units()
        self._take(table.with_role("index"))
        if self.kind == "layers" or (not self.kind and not time and self._is_stack()):
            return self._stack()
        if not time and options.time_column is None and not self._has_spike_rows():
            if not run and (trains := self._wide_trains()):
                return trains
            self._refuse_untimed_spikes()
            time, run = self._unnamed_clock(run)
        elif not units and self.kind != "trajectory" and options.unit_column is None:
            time, units = self._unnamed_spikes(time)
        for setting, columns in ("time_column", time), ("unit_column", units), ("run_column", run):
            if columns or not (units and setting == "run_column" and len(self.names) < 3):
                self.inquiry.choices[setting] = [*self.names[:500], "none"]
                self.inquiry.used[setting] = "+".join(c.name for c in columns) or "none"
        one_run = run[0] if run else None
        if time and units and not (self.kind != "spikes" and self._spread(time[0], units[0], run)):
            return long_trains(table, time[0], units, one_run, self.inquiry)
        if self.kind == "spikes" or (time and not self.free):
            question = "Which column says which unit fired? It needs one beside the times."
            self.inquiry.ask("unit_column", question, [column.name for column in self.free])
        self.inquiry.choices.pop("unit_column", None)
        if self.table is not table:
            time, one_run = list(self.table.columns[:1]), self.table.columns[1] if run else None
        elif self.is_named and self.free and not self.free[0].named:
            self._take([self.free[0]] if _counts_rows(self.free[0]) else [])
        return trajectories(self.table, time[0] if time else None, one_run, self.free, self.inquiry)

    def _take(self, columns: list[Column]) -> list[Column]:
        taken = [column for column in columns if column in self.free]
        self.free = [column for column in self.free if column not in taken]
        return taken

    def _given(self, setting: str) -> list[Column]:
        given = getattr(self.inquiry.options, setting)
        if given is None or (given.lower() == "none" and given not in self.names):
            return []
        columns = []
        for part in [given] if matching(given, self.names) else given.split("+"):
            name = matching(part, self.names)
            if name is None and not (part.isdecimal() and 0 < int(part) <= len(self.names)):
                self.inquiry.ask(setting, f"There is no column {part!r:.60}.", self.names)
            columns.append(self.table.columns[self.names.index(name) if name else int(part) - 1])
        self._take(columns)
        return columns

    def _named_time(self) -> list[Column]:
        columns = self._take(self.table.with_role("time", "clock"))
        # "T" or "spikes" beside "time" is a signal, and a sample number is the same clock again.
        named = [column for column in columns if "time" in column.name.lower()]
        named = named or [column for column in columns if column.role == "time"] or columns
        best = [column for column in named if time_unit_in(column.name) != "samples"] or named
        units = {time_unit_in(column.name) for column in best}
        if len(best) > 1 and not (len(units) == len(best) and "s" in units):
            if len({column.name for column in best}) < len(best):
                raise NetinferError(f"Two columns are both called {best[0].name!r}. Rename one.")
            question = "Several columns could be the time. Which is it?"
            self.inquiry.ask("time_column", question, [column.name for column in best])
        time = [column for column in best if time_unit_in(column.name) == "s"] or best
        signals = [c for c in columns if c not in named and c.role == "time"]
        self.free = [c for c in self.table.columns if c in self.free or c in signals]
        return time

    def _named_units(self) -> list[Column]:
        def naming(*roles: str) -> list[Column]:
            columns = [c for c in self.table.with_role(*roles) if c in self.free]
            alone = len(self.free) == 1
            return [c for c in columns if c.labels is not None or is_whole(c.values) or alone]

        units, channels = naming("unit"), naming("channel")
        if len(units) > 1:
            self._require_same_groups(units[0], units[1], [unit.name for unit in units])
        elif units and channels:
            names = [units[0].name, channels[0].name]
            self._require_same_groups(units[0], channels[0], [f"{names[1]}+{names[0]}", *names])
        loose = [c for c in naming("identity") if len(self.free) == 1 or _labels_rows(c)]
        varied = [c for c in loose if len(self.free) <= 2 or np.ptp(c.values) > 0]
        return self._take((units or channels or varied)[:1])

    def _require_same_groups(self, unit: Column, other: Column, choices: list[str]) -> None:
        (codes, names), (others, labels) = unit.groups(), other.groups()
        some = np.zeros(len(names) + 1, int)
        some[codes] = others
        if (some[codes] != others).any() or (other.role == "unit" and len(labels) != len(names)):
            question = f"{unit.name!r} and {other.name!r} group the spikes differently."
            self.inquiry.ask("unit_column", f"{question} Which names the unit?", choices)

    def _is_stack(self) -> bool:
        size = len(self.free)
        starts = list(range(size, len(self.table), size)) if size > 2 else []
        return bool(starts) and list(self.table.breaks) == starts and not len(self.table) % size

    def _stack(self) -> Block:
        self.table.require_whole_rows()
        columns = [column for column in self.free if column.labels is None]
        if not columns or len(self.table) % len(columns):
            message = f"{len(self.table)} rows of {len(columns)} numbers are not square matrices."
            raise NetinferError(message, "kind", _KINDS)
        values = np.column_stack([column.numbers() for column in columns])
        names = [column.name for column in columns if column.named]
        stack = values.reshape(-1, len(columns), len(columns))
        return Block(stack, names=names, origin=self.table.origin)

    def _has_spike_rows(self) -> bool:
        """Say whether an unnamed table has a unit and a time in each row."""
        columns = [c for c in self.free if len(self.free) == 2 or not _is_even(c.values)]
        if self.inquiry.options.unit_column:
            return True
        if self.kind == "trajectory" or len(columns) != 2 or any(c.blank.any() for c in columns):
            return False
        labels = [column for column in columns if _labels_rows(column)]
        return bool(labels) and not any(_is_even(c.values) for c in columns if c not in labels)

    def _unnamed_spikes(self, time: list[Column]) -> tuple[list[Column], list[Column]]:
        """Find the unit among unnamed columns, as the one with few values that recur."""
        columns = [c for c in self.free if len(self.free) <= 2 - len(time) or not _counts_rows(c)]
        columns = columns if len(columns) >= 2 - len(time) else self.free[-2:]
        if time:
            clock = time[0].values[:100_000]
            is_sampled = _is_even(clock) or (len(columns) > 1 and self.kind != "spikes")
            labels = [c for c in columns if c.labels is not None or _labels_rows(c)]
            if len(labels) != 1 or (is_sampled and (labels[0].labels is None or _is_even(clock))):
                return time, []
            if len(columns) > 1 and np.ptp(labels[0].values) == 0:
                return time, []
            if len(columns) > 1 and self.kind != "spikes":
                return time, []
            units = labels
        else:
            labels = sorted(filter(_labels_rows, columns), key=lambda c: len(np.unique(c.values)))
            if not labels or len(columns) != 2:
                return time, []
            units, time = labels[:1], [column for column in columns if column is not labels[0]]
        self.inquiry.notes.append(
            f"Column {units[0].name} is read as the unit and column {time[0].name} as the time."
        )
        self._take(time)
        return time, self._take(units)

    def _refuse_untimed_spikes(self) -> None:
        named = [c for c in self.table.with_role("unit", "channel") if _labels_rows(c)]
        if self.kind == "spikes" or (named and not self.kind):
            others = [column.name for column in self.free if column not in named]
            self.inquiry.ask("time_column", "Which column holds the spike times?", others)

    def _wide_trains(self) -> Trains | None:
        """Read a column for each unit, or a row for each."""
        if self.kind == "trajectory" or not self.free:
            return None
        first, *rest = self.free
        is_index = not first.named and len(rest) > 0 and (first.labels or _is_even(first.values))
        columns = rest if is_index and (self.is_named or first.labels) else self.free
        if any(column.labels is not None for column in columns):
            return None
        arrays = [column.values for column in columns]
        names = [column.name for column in columns]
        if not self.is_named:
            names = [str(self.table.origin + place) for place in range(len(arrays))]
            rows = list(np.column_stack([array[:200] for array in arrays]))
            along = self.inquiry.options.samples_along
            if along == "last" or (
                not along
                and not look_like_trains(arrays)
                and len(arrays) > 3
                and look_like_trains(rows)
            ):
                arrays = list(np.column_stack(arrays))
                names = [str(self.table.origin + place) for place in range(len(arrays))]
                names = [first.labels[k] for k in first.values] if first.labels else names
        if self.kind != "spikes" and not look_like_trains(arrays):
            lengths = {len(unpadded(array)) for array in arrays if np.isnan(array[-1])}
            if len(lengths) > max(1, len(arrays) // 2) or (
                len(arrays) == 2 and lengths and min(lengths) < 0.9 * len(arrays[0])
            ):
                question = "Its columns differ in length but do not rise. What do they hold?"
                self.inquiry.ask("kind", question, _KINDS)
            return None
        for column in columns:
            column.numbers()
        units = {time_unit_in(name) if name.endswith((")", "]")) else None for name in names}
        unit = units.pop() if len(units) == 1 else None
        return Trains([unpadded(array) for array in arrays], names, unit, self.table.rate)

    def _unnamed_clock(self, run: list[Column]) -> tuple[list[Column], list[Column]]:
        """Take leading columns for an index, a run and a time if their values say so."""
        if self.inquiry.options.samples_along == "last" or len(self.free) < 2:
            return [], run
        first, second = self.free[:2]
        if not first.named and _counts_rows(first):
            if self.is_named or (len(self.free) > 2 and _is_even(second.values)):
                self._take([first])
        elif not run and not first.named and len(self.free) > 2 and _labels_rows(first):
            if (np.diff(first.values) >= 0).all() and self._rises(second, [first]):
                run = self._take([first])
                self.inquiry.notes.append(f"Column {first.name} is read as the run.")
        if len(self.free) < 2 or not self._rises(self.free[0], run):
            return [], run
        self.inquiry.notes.append(f"Column {self.free[0].name} rises, and is read as the time.")
        return self._take(self.free[:1]), run

    def _rises(self, column: Column, run: list[Column]) -> bool:
        if column.labels is not None or (column.named and len(self.table) < 10):
            return False
        rises = np.diff(column.values) > 0
        # When every column rises, as unwrapped phases do, only even steps mark the clock.
        if all((np.diff(other.values) > 0).all() for other in self.free[:20]):
            return _is_even(column.values)
        rises[np.array(self.table.breaks, int) - 1] = True
        return bool((rises | (np.diff(run[0].values) != 0) if run else rises).all())

    def _spread(self, time: Column, unit: Column, run: list[Column]) -> bool:
        """Turn a row for each node and time into a column for each node, if that is the layout."""
        values = [c for c in self.free if c.labels is None and (c.named or not _counts_rows(c))]
        if not values:
            if self.kind:
                raise NetinferError(
                    "It has no values beside its times and units.", "kind", ["spikes"]
                )
            return False
        codes, names = unit.groups()
        counts = np.bincount(codes + 1)[1:]
        if not self.kind and (len(names) < 2 or counts.min() < counts.max()):
            return False
        keys = np.column_stack([time.numbers(), *(column.values for column in run)])
        _, firsts, rows = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        if (
            len(np.unique(rows * len(names) + codes)) != len(firsts) * len(names)
            or codes.min() < 0
            or len(codes) != len(firsts) * len(names)
        ):
            if self.kind:
                raise NetinferError(f"Each of {listed(names)} needs one row at every time.")
            return False
        grid = np.empty((len(firsts), len(names)), int)
        grid[rows, codes] = np.arange(len(codes))
        self.free = [
            Column(name if len(values) == 1 else f"{name}.{c.name}", c.numbers()[grid[:, node]])
            for node, name in enumerate(names)
            for c in values
        ]
        self.table = replace(self.table, columns=[time, *run]).rows(firsts)
        return True
