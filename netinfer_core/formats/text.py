"""Tables as text: CSV, TSV, and columns parted by spaces."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, ClassVar

from netinfer_core.base import progress
from netinfer_core.base.errors import NetinferError
from netinfer_core.formats.builder import TableBuilder
from netinfer_core.formats.cells import is_number
from netinfer_core.formats.contents import Table
from netinfer_core.formats.format import Format
from netinfer_core.formats.header import COMMENT, Row
from netinfer_core.formats.inputs import Input
from netinfer_core.formats.inquiry import Inquiry

_BLOCK = 2**21
_LONGEST_LINE = 2**22
_FIRST_LINES = 400
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]


def _encoding(file: Input) -> str | None:
    from charset_normalizer import from_bytes

    # Cut between characters, whichever of the encodings it is.
    cuts = range(2**16, len(file.head), 4)
    cut = next((place for place in cuts if file.head[place] < 0x80), None)
    matches = from_bytes(file.head[:cut], cp_isolation=_ENCODINGS, threshold=10)
    # Its ranking suits prose. Among numbers, one "µ" would lose to its misreading.
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in possible), None)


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
            first = next(blocks, "")
            lines = first.split("\n", _FIRST_LINES)[:_FIRST_LINES]
            separator = _separator(lines)
            rows = list(_rows(lines, separator))
            builder = TableBuilder(rows, separator, inquiry)
            start = builder.header.start
            fields = max(len(builder.names), len(next(filter(any, rows[start:]))))
            for block in chain([first.split("\n", start)[-1]], blocks):
                _add(block, builder, separator, fields)
        return builder.table()

    def _blocks(self, stream: IO[bytes], file: Input) -> Iterator[str]:
        """Yield the text in blocks of whole lines."""
        text = io.TextIOWrapper(stream, _encoding(file), errors="replace")
        while block := text.read(_BLOCK):
            rest = text.readline(_LONGEST_LINE)
            if len(rest) == _LONGEST_LINE:
                raise NetinferError(f"It has a line of over {_LONGEST_LINE:,} characters.")
            progress.report(stream.tell() / file.size, f"Reading {file.name}")
            block = (block + rest).lstrip("\ufeff")
            if self.footer and (end := re.search(f'^"?{self.footer}', block, re.MULTILINE)):
                yield block[: end.start()]
                return
            yield block


def _separator(lines: list[str]) -> str:
    """Return the mark that parts cells, with a space standing for any run of blanks."""
    plain = [line.strip(" ") for line in lines if line.strip() and not COMMENT.match(line)]
    plain = [re.sub(r'"[^"]*"', "x", line[:2000]) for line in plain]
    plain = [line for line in plain if re.search(r"\d", line)] or plain
    shares = {mark: sum(mark in line for line in plain) / max(len(plain), 1) for mark in "\t;|,"}
    mark = next((m for m in shares if shares[m] > 0.5), max(shares, key=shares.__getitem__))
    last = plain[-1].split() if plain else []
    spaced = len(last) > 1 and all(is_number(cell) and cell[-1] != "," for cell in last[1:])
    if mark == "," and spaced and ", " not in plain[-1] and all(c.count(",") < 2 for c in last):
        return "," if "," in last[0] and not is_number(last[0]) else " "
    return mark if shares[mark] > (0.5 if spaced else 0) else " "


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Split each line alone, so that a stray quote cannot swallow the lines below it."""
    for line in lines:
        if '"' not in line:
            yield line.split(None if separator == " " else separator)
        else:
            cells = line.strip() if separator == " " else line
            yield next(csv.reader([cells], delimiter=separator, skipinitialspace=True))


def _add(block: str, builder: TableBuilder, separator: str, fields: int) -> None:
    """Parse a block with Arrow if it is regular, and cell by cell if it is not."""
    import pyarrow as pa
    import pyarrow.csv

    if not block:
        return
    lines = block.count("\n") + (not block.endswith("\n"))
    names = [str(place) for place in range(fields)]
    types = dict.fromkeys(names, pa.float64())
    for name, codes in zip(names, builder.codes, strict=False):
        types[name] = types[name] if codes is None else pa.dictionary(pa.int32(), pa.string())
    data = block.encode()
    is_aligned = separator == " " and (b"  " in data or b"\n " in data or b"\t" in data)
    if is_aligned and b'"' not in data:
        data = b"\n".join([b" ".join(line.split()) for line in data.split(b"\n")])
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[""], decimal_point=builder.decimal
            ),
        )
    except pa.ArrowInvalid:
        parsed = None
    # Arrow leaves in quotes that follow a space, and lets an open quote join lines.
    is_sound = (
        parsed is not None and len(parsed) == lines and (b'"' not in data or b' "' not in data)
    )
    if not (is_sound and fields >= len(builder.names) and builder.add_parsed(parsed)):
        builder.add_rows(_rows(block.removesuffix("\n").split("\n"), separator))
