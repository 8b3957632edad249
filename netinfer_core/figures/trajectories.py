"""Continuous signals against time: a few nodes as curves, or all of them as a heatmap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from netinfer_core.base.data import Trajectory
from netinfer_core.base.dataset import Epoch
from netinfer_core.base.records import Array
from netinfer_core.figures import marks, theme
from netinfer_core.figures.panels import View
from netinfer_core.reconstruction.latex import GREEK

FEW_NODES = 3


def symbol_of(name: str) -> str:
    """Return a variable's or a parameter's name for a label, in Greek if it spells a letter."""
    return theme.as_text(GREEK.get(name, name))


def _curve(run: Trajectory, node: int, variable: int, angle: bool, view: View) -> marks.Trace:
    values: Array = run.values[:, node, variable]
    return marks.line(run.times, np.sin(values) if angle else values, view.x_range)


def _layout(run: Trajectory, variable: int, angle: bool, view: View) -> dict[str, Any]:
    name = symbol_of(run.variables[variable]) if run.variables else "value"
    span = view.x_range or (run.times[0], run.times[-1])
    return {
        "xaxis": theme.axis(f"Time ({theme.as_text(run.time_unit)})", range=span),
        "yaxis": theme.axis(f"sin {name}" if angle else f"State {name}", showgrid=True),
        "showlegend": True,
    }


def traces(
    run: Trajectory, angles: Sequence[bool], epochs: Sequence[Epoch], view: View
) -> go.Figure:
    """Draw the first nodes and the selected one. The view's step chooses the variable."""
    variable = view.step
    nodes = [node for node in range(min(FEW_NODES, len(run.names))) if node != view.node]
    curves = []
    for node in nodes + [view.node] * (view.node is not None):
        assert node is not None
        chosen = node == view.node
        curves.append(
            _curve(run, node, variable, angles[variable], view)
            | {
                "name": f"Node {theme.as_text(run.names[node])}",
                "line": {
                    "color": theme.SELECTED if chosen else theme.CATEGORIES[node],
                    "width": 2.2 if chosen else 1.4,
                },
                "opacity": 1 if chosen or view.node is None else 0.45,
            }
        )
    layout = _layout(run, variable, angles[variable], view)
    return theme.figure(curves, 260, shapes=marks.epoch_bands(epochs), **layout)


def with_and_without_noise(
    noisy: Trajectory, clean: Trajectory, angle: bool, view: View
) -> go.Figure:
    """Draw one node's first variable in two recordings that start from the same state."""
    node = view.node or 0
    name = f"Node {theme.as_text(noisy.names[node])}"
    curves = [
        _curve(run, node, 0, angle, view)
        | {"name": f"{name} {words}", "line": {"color": colour, "width": 1.4}}
        for run, words, colour in (
            (clean, "without noise", theme.BLUE),
            (noisy, "as recorded", theme.ORANGE if view.node is None else theme.SELECTED),
        )
    ]
    return theme.figure(curves, 260, **_layout(noisy, 0, angle, view))
