"""Gathering a table a block of rows at a time, so that its text is never all in memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from netinfer_core.base.errors import NetinferError
from netinfer_core.base.records import Array
from netinfer_core.formats import limits
from netinfer_core.formats.cells import decimal_mark, is_number, is_word, number_in
from netinfer_core.formats.contents import Column, Table, label_of
from netinfer_core.formats.header import Row, find_header, is_comment, trimmed
from netinfer_core.formats.inquiry import Inquiry
from netinfer_core.formats.words import plain_name, role_of

if TYPE_CHECKING:
    import pyarrow as pa

_NAMING = ("unit", "channel", "identity", "run", "well", "source", "target", "community", "quality")
_MOST_LABELS = 2_000_000
_JUDGED = 20
_SLAB = 2**16


class TableBuilder:
    """Settles the header from the first rows, then takes every row from `header.start` on."""

    def __init__(self, first_rows: list[Row], separator: str, inquiry: Inquiry) -> None:
        rows = [trimmed(row) for row in first_rows]
        limits.check(max(map(len, rows), default=0), limits.MOST_COLUMNS, "columns")
        self.header = find_header(rows)
        body = [row for row in rows[self.header.start :] if row and not is_comment(row)]
        body = [row for row in body if row != self.header.cells]
        if not body:
            raise NetinferError("It has a header but no rows of data.")
        self.names = list(self.header.names) or [""] * max(map(len, body))
        samples = [[row[k] for row in body if k < len(row)] for k in range(len(self.names))]
        self.decimal = decimal_mark([c for row in body for c in row[:_JUDGED]], separator, inquiry)
        #: The code of each label in a column of text, and None for a column of numbers.
        self.codes: list[dict[str, int] | None] = [
            {} if self._is_text(name, cells[: _JUDGED * 2]) else None
            for name, cells in zip(self.names, samples, strict=True)
        ]
        # These have room to spare, where a list of blocks would be held twice while it is joined.
        self.parts = [np.empty(0, float if codes is None else np.int32) for codes in self.codes]
        self.faults: dict[int, str] = {}
        self.blanks = bytearray()
        self.rows = 0
        self.short: int | None = None

    def _is_text(self, name: str, cells: Row) -> bool:
        numbers = [cell for cell in cells if is_number(cell)]
        has_fractions = any((number_in(cell, self.decimal) or 0) % 1 > 0 for cell in numbers)
        padded = any(len(cell) > 1 and cell[0] == "0" and cell.isdigit() for cell in numbers)
        role = role_of(name)
        if role in ("time", "clock"):
            return False
        # Units may be called 1.1 and 1.10, and a signal may be called "cell".
        is_naming = role == "unit" and len(set(cells)) < len(cells)
        is_naming |= (role in _NAMING or padded) and not has_fractions
        return is_naming or sum(map(is_word, cells)) > 4 * len(numbers)

    def add_rows(self, rows: Iterable[Row]) -> None:
        """Take rows of text, one cell at a time."""
        block: list[Row] = []
        for raw in rows:
            row, line = trimmed(raw), self.header.start + self.rows + len(block) + 1
            if not row or is_comment(row) or row == self.header.cells:
                row = []
            elif len(raw) < len(self.names):
                self.short = self.short or line
            elif len(row) > len(self.names):
                self._widen(len(row), line)
            block.append(row)
        self._check_size(len(block))
        self.blanks.extend(not row for row in block)
        for place, codes in enumerate(self.codes):
            cells = [row[place] if place < len(row) else "" for row in block]
            if codes is None:
                self._room(place, len(block))[:] = self._numbers(place, cells)
            else:
                self._room(place, len(block))[:] = _coded(cells, codes)
        self.rows += len(block)

    def _widen(self, width: int, line: int) -> None:
        if self.header.names:
            raise NetinferError(
                f"Line {line:,} has {width} values, but the header names {len(self.names)} "
                "columns. Check its separators."
            )
        limits.check(width, limits.MOST_COLUMNS, "columns")
        self.short = self.short or line - 1
        limits.check(self.rows * width, limits.MOST_VALUES, "values")
        for _ in range(width - len(self.names)):
            self.names.append("")
            self.codes.append(None)
            self.parts.append(np.full(self.rows, np.nan))

    def _numbers(self, place: int, cells: Row) -> Array:
        values = [number_in(cell, self.decimal) if cell else np.nan for cell in cells]
        if place not in self.faults and None in values:
            row = values.index(None)
            self.faults[place] = (
                f"Line {self.header.start + self.rows + row + 1:,} has {cells[row]!r:.40} in "
                f"column {self.names[place] or place + 1!r}, where a number is needed. "
                "Correct it or delete the line."
            )
        return np.array(values, float)

    def add_parsed(self, block: pa.Table) -> bool:
        """Take rows that Arrow has parsed, unless some need a closer look."""
        columns = [column.chunk(0) for column in block.combine_chunks().columns]
        if any(extra.null_count < len(extra) for extra in columns[len(self.names) :]):
            return False
        labels = {
            place: [
                label.decode(errors="replace").strip()
                for label in columns[place].dictionary.to_pylist()
            ]
            for place, codes in enumerate(self.codes)
            if codes is not None
        }
        new = set(labels.get(0, ())).difference(self.codes[0] or ())
        if any(label and is_comment([label]) for label in new):
            return False
        self._check_size(len(block))
        blank = np.ones(len(block), bool)
        for place, (column, codes) in enumerate(zip(columns, self.codes, strict=False)):
            values = self._room(place, len(block))
            if codes is None:
                values[:] = _values(column, np.float64)
                blank &= ~_valid(column)
            else:
                indices = _values(column.indices, np.int32)
                _coded(labels[place], codes).take(indices, out=values, mode="clip")
                blank &= values < 0
        self.blanks += blank.data
        self.rows += len(block)
        return True

    def expect(self, rows: int) -> None:
        """Make room for about this many rows at once. Room that is never filled costs nothing."""
        for place in range(len(self.names)):
            self._room(place, min(rows, limits.MOST_VALUES // len(self.names)))

    def _room(self, place: int, rows: int) -> Array:
        """Return the part of a column that its next rows go into."""
        column = self.parts[place]
        if self.rows + rows > len(column):
            self.parts[place] = np.empty(max(self.rows + rows, 2 * len(column)), column.dtype)
            self.parts[place][: self.rows] = column[: self.rows]
        return self.parts[place][self.rows : self.rows + rows]

    def _check_size(self, rows: int) -> None:
        limits.check((self.rows + rows) * len(self.names), limits.MOST_VALUES, "values")
        limits.check(sum(len(codes or ()) for codes in self.codes), _MOST_LABELS, "different names")

    def table(self) -> Table:
        """Return what was gathered, without blank rows and without columns that hold nothing."""
        first, blanks = self.header.start + 1, np.flatnonzero(np.frombuffer(self.blanks, bool))
        lines: Array | range = range(first, first + self.rows)
        if blanks.size:
            lines = np.delete(np.arange(first, first + self.rows), blanks)
        columns = []
        for place, (name, codes) in enumerate(zip(self.names, self.codes, strict=True)):
            values = self.parts[place][: self.rows]
            labels = None if codes is None else self._sorted(values, codes)
            column = Column(
                plain_name(name) or str(place + 1),
                np.delete(values, blanks) if blanks.size else values,
                labels,
                self.faults.get(place, ""),
                bool(name),
            )
            if name or not column.blank.all():
                columns.append(column)
        breaks = np.unique(blanks - np.arange(len(blanks)))
        return Table(
            columns, lines, breaks[(breaks > 0) & (breaks < len(lines))].tolist(), self.short
        )

    def _sorted(self, values: Array, codes: dict[str, int]) -> list[str]:
        """Return a column's names in order, and renumber its codes in place to match."""
        # The last code is the blank's, -1.
        known = Column("", np.append(np.arange(len(codes)), -1), [*map(self._label, codes)])
        places, names = known.groups()
        for start in range(0, len(values), _SLAB):
            slab = values[start : start + _SLAB]
            slab[:] = places.take(slab, mode="wrap")
        return names

    def _label(self, text: str) -> str:
        """Write 1.2e+01, as `numpy.savetxt` does, as 12."""
        value = number_in(text, self.decimal) if "e+" in text.lower() else None
        return label_of(text if value is None else value)


def _coded(cells: Row, codes: dict[str, int]) -> Array:
    return np.array([codes.setdefault(c, len(codes)) if c else -1 for c in cells], np.int32)


# Arrow's own `to_numpy` imports pandas, which takes longer than reading most files.
def _valid(column: pa.Array) -> Array:
    if not column.null_count:
        return np.ones(len(column), bool)
    bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return bits[column.offset : column.offset + len(column)].view(bool)


def _values(column: pa.Array, dtype: type) -> Array:
    values: Array = np.frombuffer(column.buffers()[1], dtype)[
        column.offset : column.offset + len(column)
    ]
    return np.where(_valid(column), values, np.nan) if column.null_count else values
