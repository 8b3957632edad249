"""Tables as text: CSV, TSV, and columns parted by spaces."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import IO, TYPE_CHECKING, ClassVar

import chardet

from netinfer_core.base import progress
from netinfer_core.base.errors import NetinferError
from netinfer_core.formats.builder import TableBuilder
from netinfer_core.formats.cells import is_number
from netinfer_core.formats.contents import Table
from netinfer_core.formats.format import Format
from netinfer_core.formats.header import COMMENT, Row
from netinfer_core.formats.inputs import HEAD_BYTES, Input
from netinfer_core.formats.inquiry import Inquiry

if TYPE_CHECKING:
    import pyarrow as pa

_THREADS = min(os.cpu_count() or 1, 4)
_BLOCK = 2**22
_LONGEST_LINE = 2**22
_FIRST_LINES = 400
_QUOTED_CELL = re.compile(r'(?<![^\n,;\t])"[^",;\t]{1,80}"(?![^\n,;\t])')
_UTF_8 = ["ascii", "utf-8", "utf-8-sig"]
_ENCODINGS = [*_UTF_8, "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def _encoding(file: Input) -> str | None:
    return chardet.detect(file.head, include_encodings=_ENCODINGS, max_bytes=HEAD_BYTES)["encoding"]


def first_text(file: Input) -> str:
    """Return the start of a file as text, or nothing if it is not text."""
    encoding = _encoding(file) if file.head and not file.members else None
    text = codecs.decode(file.head, encoding, "replace") if encoding else ""
    return "" if re.search(r"[\x00-\x08\x0e-\x19]", text[:4096]) else text.lstrip("\ufeff")


class Text(Format, kind="text", label="text table"):
    """Rows of cells, in any of the usual separators, encodings and number styles."""

    precedence: ClassVar[int] = 0
    #: A line that starts like this ends the table.
    footer: ClassVar[str] = ""

    def recognises(self, file: Input) -> bool:
        return bool(first_text(file))

    def read(self, file: Input, inquiry: Inquiry) -> Table:
        with file.open() as stream:
            blocks = self._blocks(stream, file)
            first = _unwrapped(_text(next(blocks)))
            lines = first.split("\n", _FIRST_LINES)[:_FIRST_LINES]
            separator = _separator(lines)
            rows = list(_rows(lines, separator))
            builder = TableBuilder(rows, separator, inquiry)
            start = builder.header.start
            fields = max(len(builder.names), len(next(filter(any, rows[start:]))))
            body = first.split("\n", start)[-1].encode()
            builder.expect(int(1.1 * file.size * first.count("\n") / len(first)))
            _fill(builder, chain([body], blocks), separator, fields)
        return builder.table()

    def _blocks(self, stream: IO[bytes], file: Input) -> Iterator[bytes]:
        """Yield the table in blocks of whole lines, in the UTF-8 that Arrow reads."""
        encoding, footer = str(_encoding(file)), self.footer.encode()
        is_ready = encoding.lower() in _UTF_8
        recoded = stream if is_ready else codecs.EncodedFile(stream, "utf-8", encoding, "replace")
        for block in _whole_lines(recoded.read):
            progress.report(stream.tell() / file.size, f"Reading {file.name}")
            may_end = footer and footer in block
            if may_end and (end := re.search(rb'(?<![^\r\n])"?' + footer, block)):
                yield block[: end.start()]
                return
            yield block


def _whole_lines(read: Callable[[int], bytes]) -> Iterator[bytes]:
    rest, block = b"", read(_BLOCK)
    while following := read(_BLOCK):
        # A carriage return at the very end may be half of a line's ending.
        if cut := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            yield rest + memoryview(block)[:cut]
            rest = b""
        rest, block = rest + block[cut:], following
        if len(rest) >= _LONGEST_LINE:
            raise NetinferError(f"It has a line of over {_LONGEST_LINE:,} characters.")
    yield rest + block


def _text(block: bytes) -> str:
    """Decode a block, with every line ending in a plain newline."""
    return io.TextIOWrapper(io.BytesIO(block), "utf-8-sig", "replace").read()


def _unwrapped(text: str) -> str:
    """Join the lines of headings such as "Time⏎(ms)", which a spreadsheet saves in quotes."""
    top = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text[:HEAD_BYTES])
    return top + text[HEAD_BYTES:]


def _separator(lines: list[str]) -> str:
    """Return the mark that parts cells, with a space standing for any run of blanks."""
    plain = [line.strip(" ") for line in lines if line.strip() and not COMMENT.match(line)]
    plain = [re.sub(r'"[^"]*"', "x", line[:2000]) for line in plain]
    data = [line for line in plain if re.search(r"\d", line)] or plain or [""]
    shares = {mark: sum(mark in line for line in data) / len(data) for mark in "\t;|,"}
    mark = next((m for m in shares if shares[m] > 0.5), max(shares, key=shares.__getitem__))
    cells = data[-1].split()
    is_spaced = len(cells) > 1 and all(map(is_number, cells[1:])) and ", " not in data[-1]
    if is_spaced and mark == ",":
        # "unit 3,500" is a name and a time, unless its commas are decimal: the header tells.
        header = next((line for line in plain[::-1] if not re.search(r"\d", line)), "")
        return "," if header.count(",") == data[-1].count(",") else " "
    return mark if shares[mark] > (0.5 if is_spaced else 0) else " "


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Split each line alone, so that a stray quote cannot swallow the lines below it."""
    for line in lines:
        if '"' not in line:
            yield line.split(None if separator == " " else separator)
        else:
            cells = line.strip() if separator == " " else line
            yield next(csv.reader([cells], delimiter=separator, skipinitialspace=True))


def _fill(builder: TableBuilder, blocks: Iterable[bytes], separator: str, fields: int) -> None:
    """Have Arrow parse a few blocks ahead. One that it cannot parse is read cell by cell."""
    is_text = [codes is not None for codes in builder.codes]
    is_text += [False] * (fields - len(is_text))
    ahead: deque[tuple[bytes, Future[pa.Table | None]]] = deque()

    def add_next() -> None:
        block, parsing = ahead.popleft()
        parsed = parsing.result()
        if parsed is None or fields < len(builder.names) or not builder.add_parsed(parsed):
            builder.add_rows(_rows(_text(block).removesuffix("\n").split("\n"), separator))

    with ThreadPoolExecutor(_THREADS) as threads:
        for block in filter(None, blocks):
            ahead.append(
                (block, threads.submit(_parsed, block, separator, builder.decimal, is_text))
            )
            if len(ahead) > _THREADS:
                add_next()
        while ahead:
            add_next()


def _parsed(data: bytes, separator: str, decimal: str, is_text: list[bool]) -> pa.Table | None:
    import pyarrow as pa
    import pyarrow.csv

    labels = pa.dictionary(pa.int32(), pa.binary())
    types = {str(k): labels if text else pa.float64() for k, text in enumerate(is_text)}
    has_quotes = b'"' in data
    if (has_quotes or separator == " ") and b"\r" in data:
        data = _text(data).encode()
    if has_quotes and b' "' in data:
        return None  # Arrow would keep the quotes that follow a space.
    if separator == " " and not has_quotes and (b"  " in data or b"\n " in data or b"\t" in data):
        data = b"\n".join([b" ".join(line.split()) for line in data.split(b"\n")])
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=[*types], use_threads=False, block_size=2**30),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=has_quotes and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], decimal_point=decimal),
        )
    except pa.ArrowInvalid:
        return None
    # A quote that is left open joins lines.
    is_joined = has_quotes and len(parsed) != data.count(b"\n") + (data[-1:] != b"\n")
    return None if is_joined else parsed
