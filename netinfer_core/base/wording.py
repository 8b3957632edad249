"""Counts and lists of names, as every message writes them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Write a number of things.

    >>> counted(1, "link"), counted(1200, "link")
    ('1 link', '1,200 links')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """Join names, leaving out the tail of a long list.

    >>> listed(["a", "b", "c", "d"], 2)
    'a, b and 2 more'
    """
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:60] for name in names[:most]) + rest


def which_nodes(names: Sequence[str], total: int) -> str:
    """Name the nodes that a caveat is about, of `total` in all.

    >>> which_nodes(["a", "b"], 3), which_nodes(["a", "b"], 2)
    ('nodes a, b', 'any node')
    """
    return "any node" if len(names) == total else f"node{'s' * (len(names) > 1)} {listed(names, 5)}"
