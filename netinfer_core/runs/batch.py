"""Many files through one analysis: a sweep whose axis is the file."""

from collections.abc import Sequence

from netinfer_core.runs.spec import RunSpec


def batch_spec(spec: RunSpec, paths: Sequence[str]) -> RunSpec:
    """Return the sweep that runs `spec` on each file alone, keeping each answer or failure."""
    files = {"path": "source.paths", "values": [[path] for path in paths]}
    return spec.updated({"sweep": {"axes": [files], "headlines": True}})
