"""Reading one cell of a table as a number."""

import math
import re
import unicodedata

from netinfer_core.formats.inquiry import Inquiry

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "--"])

_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?"),
}


def number_in(cell: str, decimal: str) -> float | None:
    """Return a cell's number, NaN if it is marked as missing, or None if it is text.

    >>> number_in("1.234,5", ","), number_in("−2", "."), number_in("1,5", ".")
    (1234.5, -2.0, None)
    """
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    if "_" in cell:
        return None
    if decimal == "." or "." not in cell:
        try:
            return float(cell.replace(decimal, "."))
        except ValueError:
            pass
    if cell.casefold() in MISSING:
        return math.nan
    if _GROUPED[decimal].fullmatch(cell):
        return float(re.sub(rf"[^\d+\-{decimal}]", "", cell).replace(decimal, "."))
    return None


def is_number(cell: str) -> bool:
    """Say whether a cell holds a number, with either decimal mark."""
    values = (number_in(cell, mark) for mark in ".,")
    return any(value is not None and not math.isnan(value) for value in values)


def is_word(cell: str) -> bool:
    """Say whether a cell holds text."""
    return cell.casefold() not in MISSING and not is_number(cell)


def decimal_mark(cells: list[str], separator: str, inquiry: Inquiry) -> str:
    """Return the decimal mark of these cells, asking if all of them read both ways."""
    if given := inquiry.options.decimal_mark:
        return "." if given == "point" else ","
    marked = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
    if not any("," in cell for cell in marked):
        return "."
    points, commas = (sum(number_in(cell, mark) is not None for cell in marked) for mark in ".,")
    if points == commas and separator != ";":
        example = next(cell for cell in marked if "," in cell)
        question = f"In numbers such as {example}, the comma may mark decimals or thousands."
        inquiry.ask("decimal_mark", f"{question} Which is the decimal mark?", ["point", "comma"])
    return "." if points > commas else ","
