"""The task that a worker carries out for a single run."""

from pathlib import Path

from netinfer_core.runs.pipeline import run
from netinfer_core.runs.saved import save_run
from netinfer_core.runs.spec import RunSpec


def run_and_save(spec: RunSpec, folder: Path) -> None:
    """Compute a run and save it, so that its arrays never pass through the web process."""
    save_run(run(spec), folder)
