"""Grouping columns of signals into nodes and their variables."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netinfer_core.base.errors import NetinferError
from netinfer_core.base.records import Array
from netinfer_core.base.wording import listed
from netinfer_core.formats.inquiry import Inquiry


@dataclass(frozen=True)
class Nodes:
    """`columns[node, variable]` and `inputs[node]` are places among the signals; -1 is none."""

    names: list[str]
    variables: list[str]
    columns: Array
    inputs: Array


def nodes_of(names: list[str], are_named: bool, origin: int, inquiry: Inquiry) -> Nodes:
    """Group columns into nodes and their variables."""
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise NetinferError(f"Two columns are both called {repeated!r:.60}. Rename one.")
    if wanted := inquiry.options.node_variables:
        size = len(wanted)
        pairs = [
            _without_variable(name, wanted)
            if are_named
            else (str(origin + k // size), wanted[k % size])
            for k, name in enumerate(names)
        ]
    else:
        pairs = _dotted(names)
        if (
            not pairs[0][1]
            and len(names) > 3
            and all(re.fullmatch(r"[u-z]_?\d+", n) for n in names)
        ):
            letters = Counter(name[0] for name in names)
            if len(letters) > 1 and len(set(letters.values())) == 1:
                inquiry.notes.append(
                    f"Each column is a node. Give {','.join(letters)} as the node variables to "
                    "group the columns by their number."
                )
    places = {pair: place for place, pair in enumerate(pairs)}
    nodes = list(dict.fromkeys(node for node, _ in pairs))
    variables = list(wanted or dict.fromkeys(v for _, v in pairs if v != "input"))
    if not variables:
        raise NetinferError("It holds inputs but no signals. Add a column for each node.")
    for node in nodes:
        for variable in variables:
            if (node, variable) not in places:
                raise NetinferError(
                    f"Column {f'{node}.{variable}'.rstrip('.')!r:.60} is missing: every node needs "
                    "the same variables. Add it, or leave that node out.",
                    "skip",
                )
    columns = np.array([[places[node, variable] for variable in variables] for node in nodes])
    inputs = np.array([places.get((node, "input"), -1) for node in nodes])
    return Nodes(nodes, variables if any(variables) else [], columns, inputs)


def _dotted(names: list[str]) -> list[tuple[str, str]]:
    """Split `NODE.VARIABLE` names, unless the dots are only part of the nodes' names."""
    parts = [name.rpartition(".") for name in names]
    endings = Counter(end for node, _, end in parts if node and end[:1].isalpha())
    nodes = {node for node, _, _ in parts if node}
    shared = {end for end, count in endings.items() if count > 1 or len(nodes) == 1}
    plain = {
        name
        for name, (node, _, end) in zip(names, parts, strict=True)
        if end not in shared or not node
    }
    if not shared or (len(plain) > len(names) / 2 and "input" not in shared):
        return [(name, "") for name in names]
    if shared != {"input"} and (odd := [name for name in names if "." not in name]):
        message = f"Most columns are named NODE.VARIABLE, but not {listed(odd)}. Leave those out."
        raise NetinferError(message, "skip")
    return [
        (name, "") if shared == {"input"} and name in plain else (node, end)
        for name, (node, _, end) in zip(names, parts, strict=True)
    ]


def _without_variable(name: str, variables: Sequence[str]) -> tuple[str, str]:
    for variable in sorted(variables, key=len, reverse=True):
        word = re.escape(variable)
        if match := re.fullmatch(rf"(.+?)[._ ]{word}|{word}[._ ]?(.+)|(.+?){word}", name):
            return next(filter(None, match.groups())), variable
    message = f"Column {name!r:.60} names none of the variables {', '.join(variables)}."
    raise NetinferError(message, "node_variables")
